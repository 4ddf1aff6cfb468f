//go:build kafka

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
	"lagtop/internal/testkit/termtest"
)

const (
	trustingPEM = "ssl.truststore.type=PEM\nssl.truststore.location=@DIR/ca.pem\n"
	saslOverTLS = "security.protocol=SASL_SSL\n" + trustingPEM
	oauthLogin  = `sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=@JAAS.oauthbearer.OAuthBearerLoginCallbackHandler
`
)

// continued is a PEM store as one value of a properties file.
func continued(store string) string {
	return strings.ReplaceAll(strings.TrimSpace(string(sectest.Store(store))), "\n", " \\\n  ")
}

func TestAFileThatKafkasToolAcceptsWorksUnchanged(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	for name, content := range map[string]string{
		"token":              s.tokens.Sign("ops", sectest.Audience, time.Hour),
		"secrets.properties": "password=" + plainPassword + "\n",
	} {
		if err := os.WriteFile(s.path(name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.kdc.Kinit("ops", s.path("tickets")); err != nil {
		t.Fatal(err)
	}
	for _, file := range []struct{ name, listener, text string }{
		{"JKS with a key password of its own", "MTLS", `security.protocol=SSL
ssl.truststore.location=@DIR/ca.jks
ssl.keystore.location=@DIR/client.jks
ssl.keystore.password=store-secret
ssl.key.password=key-secret`},
		{"PKCS12 declared as JKS", "MTLS", `security.protocol = SSL
ssl.truststore.type = JKS
ssl.truststore.location = @DIR/ca.p12
ssl.truststore.password = store-secret
ssl.keystore.location = @DIR/client.p12
ssl.keystore.password = store-secret`},
		{"PKCS12 with a key password of its own", "MTLS", "security.protocol=SSL\n" + trustingPEM + `ssl.keystore.type=PKCS12
ssl.keystore.location=@DIR/client-own-password.p12
ssl.keystore.password=store-secret
ssl.key.password=key-secret`},
		{"PEM files", "MTLS", "security.protocol=SSL\n" + trustingPEM + "ssl.keystore.type=PEM\nssl.keystore.location=@DIR/client.pem"},
		{"inline PEM with an encrypted key", "MTLS", `security.protocol=SSL
ssl.truststore.type=PEM
ssl.truststore.certificates=` + continued("ca.pem") + `
ssl.keystore.type=PEM
ssl.keystore.certificate.chain=` + strings.ReplaceAll(continued("client.crt"), " \\", `\n\`) + `
ssl.keystore.key=` + continued("client-3des.key") + `
ssl.key.password=key-secret`},
		{"PLAIN by reference in an application's file", "SASL", saslOverTLS + `group.id=billing
group.instance.id=api-7
config.providers=file
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
sasl.mechanism=PLAIN
sasl.jaas.config=@JAAS.plain.PlainLoginModule required username="ops" password="${file:@DIR/secrets.properties:password}";`},
		{"SCRAM-SHA-256 in double quotes", "SASL", saslOverTLS + `sasl.mechanism=SCRAM-SHA-256
sasl.jaas.config=@JAAS.scram.ScramLoginModule required username=ops password="a;b=c$d\\"e'f\\\\g ${h} \u00e9";`},
		{"SCRAM-SHA-512 in single quotes, continued, with CRLF", "SASL", strings.ReplaceAll(saslOverTLS+`sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=@JAAS.scram.ScramLoginModule required \
    username='ops' \
    password='a;b=c$d"e\\'f\\\\g ${h} \u00e9';`, "\n", "\r\n")},
		{"OAUTHBEARER with client credentials", "SASL", saslOverTLS + oauthLogin + `sasl.oauthbearer.token.endpoint.url=@TOKENS
sasl.jaas.config=@JAAS.oauthbearer.OAuthBearerLoginModule required clientId="ops" clientSecret="client-secret";`},
		{"OAUTHBEARER with a token file", "SASL", saslOverTLS + oauthLogin + `sasl.oauthbearer.token.endpoint.url=file://@DIR/token
sasl.jaas.config=@JAAS.oauthbearer.OAuthBearerLoginModule required;`},
		{"Kerberos with a keytab", "SASL", saslOverTLS + `sasl.kerberos.service.name=kafka
sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="@DIR/ops.keytab" principal="ops@LAGTOP.TEST";`},
		{"Kerberos with a ticket cache", "SASL", saslOverTLS + `sasl.mechanism=GSSAPI
sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="@DIR/tickets" serviceName=kafka;`},
	} {
		t.Run(file.name, func(t *testing.T) {
			t.Parallel()
			u := s.newUser(t)
			flags := []string{"--bootstrap-server", s.named(file.listener), "--command-config", u.writeFile("client.properties", s.expand(file.text))}
			u.seesBilling(flags...)
			listed, err := kafkatest.Tool(s.javaFlags(), kafkatest.ConsumerGroups, append(flags, "--list", "--timeout", "90000")...)
			if err != nil || !strings.Contains(listed, "billing") {
				t.Fatalf("Kafka's tool does not accept the file: %v\n%s", err, listed)
			}
		})
	}
}

func TestAStockKrb5ConfWithItsIncludes(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	u := newUser(t, "KRB5_CONFIG=absent:stock.conf", "LAGTOP_SASL_KERBEROS_KEYTAB="+s.path("ops.keytab"))
	u.writeFile("stock.conf", "includedir conf.d/\n[libdefaults]\n renew_lifetime = 7d\n forwardable = true\n dns_canonicalize_hostname = fallback\n"+
		" qualify_shortname = \"\"\n default_ccache_name = KEYRING:persistent:%{uid}\n[realms]\n[domain_realm]\n")
	u.writeFile("conf.d/crypto-policies", "[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128 aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96\n")
	u.writeFile("conf.d/site.conf", "include "+s.kdc.Config())
	u.seesBilling("-b", s.named("BRIEF"), "--sasl-mechanism", "GSSAPI")
}

func TestAFileThatKcatAcceptsWorksUnchanged(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	for _, file := range []struct{ name, listener, text string }{
		// Not SCRAM, with which librdkafka before 2.6.1 cannot log in to Kafka 4.
		{"PLAIN", "SASL", "security.protocol=SASL_SSL\nsasl.mechanisms=PLAIN\nsasl.username=ops\nsasl.password=" + plainPassword},
		{"mutual TLS", "MTLS", "security.protocol=ssl\nssl.certificate.location=@DIR/client.crt\nssl.key.location=@DIR/client-aes.key\nssl.key.password=key-secret"},
	} {
		t.Run(file.name, func(t *testing.T) {
			t.Parallel()
			u := s.newUser(t)
			path := u.writeFile("kcat.conf", s.expand("bootstrap.servers="+s.Listener(file.listener)+"\nssl.ca.location=@DIR/ca.pem\n"+file.text+"\n"))
			u.seesBilling("--command-config", path)
			if listed, err := exec.Command("kcat", "-F", path, "-L", "-m", "90").CombinedOutput(); err != nil || !strings.Contains(string(listed), "orders") {
				t.Fatalf("kcat does not accept the file: %v\n%s", err, listed)
			}
		})
	}
}

func TestASecretComesFromAnywhereButTheCommandLine(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	server := []string{"-b", s.named("SASL"), "--tls-ca", s.path("ca.pem")}
	scram := append([]string{"--sasl-mechanism", "SCRAM-SHA-256", "--sasl-username", "ops"}, server...)

	s.newUser(t, "LAGTOP_SASL_PASSWORD="+scramPassword).seesBilling(scram...)

	u := s.newUser(t, "KAFKA_PASSWORD="+plainPassword)
	u.writeFile("password", scramPassword+"\n")
	u.seesBilling(append([]string{"--sasl-password-file", "password"}, scram...)...)
	u.seesBilling(append([]string{"--sasl-password-command", "cat password"}, scram...)...)
	u.seesBilling("-b", s.named("SASL"), "--command-config", u.writeFile("client.properties", s.expand(saslOverTLS+`sasl.mechanism=PLAIN
sasl.jaas.config=@JAAS.plain.PlainLoginModule required username="ops" password="${env:KAFKA_PASSWORD}";`)))

	u.seesBilling("-b", s.named("SCRAM"), "--command-config", u.writeFile("librdkafka.conf",
		"security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=SCRAM-SHA-512\nsasl.username=ops\nsasl.password="+scramPassword))

	screen := u.open(scram...)
	screen.WaitFor(`Enter the password of "ops"`)
	screen.Paste(scramPassword)
	screen.Press(termtest.Enter)
	screen.WaitForLine("billing", "77")
	keepsSecrets(t, string(screen.Raw()))

	u = s.newUser(t, "LAGTOP_SASL_OAUTH_TOKEN_COMMAND=cat token")
	u.writeFile("token", s.tokens.Sign("ops", sectest.Audience, time.Hour)+"\n")
	u.seesBilling(append([]string{"--sasl-mechanism", "OAUTHBEARER"}, server...)...)
}
