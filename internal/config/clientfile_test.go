package config

import (
	"encoding/base64"
	"strings"
	"testing"

	"lagtop/internal/testkit/sectest"
	"lagtop/kafka/conn"
)

const (
	withFile  = "command-config=c.properties"
	plainJAAS = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=a.PlainLoginModule required username=\"ops\" password="
)

func TestOnlyTheConnectionIsTakenFromAnApplicationsFile(t *testing.T) {
	h := newHost(t, "")
	h.write("c.properties", "bootstrap.servers=a:1, b:2 \ngroup.id=billing\ngroup.instance.id=api-7\nclient.id=api\nenable.auto.commit=true\n"+
		"own.setting=${env:UNSET}\nssl.truststore.location=/unused/without/tls.jks")
	s := h.settings(withFile)
	if c := s.Connection; strings.Join(c.Bootstrap, " ") != "a:1 b:2" || c.ClientID != "lagtop" || len(s.Consumer) > 0 || c.TLS != nil {
		t.Errorf("got %+v", s)
	}
	if got := h.settings(withFile, "bootstrap-server=c:3").Connection.Bootstrap; len(got) != 1 || got[0] != "c:3" {
		t.Errorf("-b led to %s", got)
	}
}

func TestAPasswordArrivesByteForByte(t *testing.T) {
	h := newHost(t, "")
	h.env["SECRET"], h.env["KAFKA_OPTS"] = "from=env;", "-Xmx1g -Djava.security.auth.login.config="+h.home+"/jaas.conf"
	h.write("secrets.properties", "other=1\npassword=from é file\n")
	h.write("mounted/password", "from a directory")
	h.write("jaas.conf", `KafkaClient { a.B required username="ops" password="from a JAAS file"; };`)
	for text, want := range map[string]string{
		plainJAAS + `"a;b=c$d\\"e'f\\\\g ${h}";`:             `a;b=c$d"e'f\g ${h}`,
		plainJAAS + "\\\r\n  'a\"b';\r\n":                    `a"b`,
		"\ufeff" + plainJAAS + `"${env:SECRET}";`:            "from=env;",
		plainJAAS + `"${file:secrets.properties:password}";`: "from é file",
		plainJAAS + `"${dir:mounted:password}";` + "\nconfig.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider": "from a directory",
		"security.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username=ops\nsasl.password=a\\b\\u+é=":                                          `a\b\u+é=`,
		"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN":                                                                                        "from a JAAS file",
	} {
		h.write("c.properties", text)
		if got := h.settings(withFile).Connection.Login; got != (conn.Password{Method: "PLAIN", User: "ops", Secret: want}) {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

func TestTheHostNameIsCheckedUnlessTheFileSaysOtherwise(t *testing.T) {
	h := newHost(t, "")
	for line, want := range map[string]conn.Verify{
		"": conn.VerifyFull,
		"ssl.endpoint.identification.algorithm=HTTPS": conn.VerifyFull,
		"ssl.endpoint.identification.algorithm=":      conn.VerifyAuthority,
		"ssl.endpoint.identification.algorithm=none":  conn.VerifyAuthority,
		"enable.ssl.certificate.verification=true":    conn.VerifyFull,
		"enable.ssl.certificate.verification=false":   conn.VerifyNothing,
	} {
		h.write("c.properties", "security.protocol=SSL\n"+line)
		if got := h.settings(withFile).Connection.TLS.Verify; got != want {
			t.Errorf("%s: got %d, want %d", line, got, want)
		}
	}
}

func TestABinaryStoreInline(t *testing.T) {
	h := newHost(t, "tls:\n  cert_password: store-secret\n  cert: base64:"+base64.StdEncoding.EncodeToString(sectest.Store("client.p12")))
	if got := h.settings().Connection.TLS.Certificates; len(got) != 1 || got[0].Leaf.Subject.CommonName != "ops" {
		t.Errorf("got %d certificates", len(got))
	}
}

func TestAFaultInAPropertiesFileNamesItsLineAndKey(t *testing.T) {
	h := newHost(t, "")
	h.write("krb5.conf", "[libdefaults]\n default_realm = A")
	h.env["KRB5_CONFIG"], h.env["KRB5CCNAME"] = "krb5.conf", "KEYRING:persistent:1"
	const ssl, sasl, jks = "security.protocol=SSL\n", "security.protocol=SASL_SSL\n", "ssl.keystore.location=client.jks\nssl.keystore.password="
	for text, want := range map[string]string{
		ssl + "ssl.trustore.location=a":                                    `c.properties:2: ssl.trustore.location: unknown key; did you mean "ssl.truststore.location"`,
		"Security.Protocol=SSL":                                            `c.properties:1: Security.Protocol: unknown key; did you mean "security.protocol"`,
		"security.protocol=TLS":                                            `c.properties:1: security.protocol: "TLS" is not one of`,
		ssl + "ssl.truststore.location=absent.jks":                         "c.properties:2: ssl.truststore.location: cannot read absent.jks: no such file",
		ssl + "ssl.truststore.location=krb5.conf":                          "c.properties:2: ssl.truststore.location: cannot use krb5.conf: it is not a JKS",
		ssl + "ssl.truststore.location=ca.p12":                             "c.properties:2: ssl.truststore.location: the password of ca.p12 is needed",
		ssl + jks + "hunter":                                               "c.properties:3: ssl.keystore.password: wrong password for client.jks",
		ssl + jks + "store-secret\nssl.key.password=hunter":                "c.properties:4: ssl.key.password: wrong password for the key in client.jks",
		ssl + "ssl.keystore.key=hunter":                                    "c.properties:2: ssl.keystore.key: it should hold PEM text",
		ssl + "enable.ssl.certificate.verification=maybe":                  "c.properties:2: enable.ssl.certificate.verification:",
		ssl + "ssl.truststore.location=ca.pem\nssl.truststore.type=PKSC12": `c.properties:3: ssl.truststore.type: "PKSC12" is not one of`,
		"bootstrap.servers=a:1 # prod":                                     "a comment needs a line of its own",
		`security.protocol="SSL"`:                                          "quotes are part of the value",
		ssl + "ssl.crl.location=a":                                         "cannot check a revocation list",
		sasl + "sasl.mechanism=SCRAM":                                      `c.properties:2: sasl.mechanism: "SCRAM" is not one of`,
		sasl + "sasl.mechanism=OAUTHBEARER":                                "needs a token endpoint",
		sasl + "sasl.mechanism=AWS_MSK_IAM":                                "set AWS_REGION",
		sasl + "sasl.mechanisms=PLAIN\nsasl.password hunter":               "c.properties:3: sasl.password: unknown key; an equals sign",
		sasl + "sasl.kerberos.keytab=ca.pem":                               "c.properties:2: sasl.kerberos.keytab: ca.pem is not a keytab",
		sasl:                                                               "only from a file, not KEYRING",
		sasl + `sasl.jaas.config=a.B required username=a password=hunter;`: "need sasl.mechanism too",
		plainJAAS + `"hunter"`:                                             "c.properties:3: sasl.jaas.config: it should end with a semicolon",
		plainJAAS + `"${env:UNSET}";`:                                      "c.properties:3: sasl.jaas.config: it refers to the variable UNSET",
		plainJAAS + `"${file:krb5.conf:absent}";`:                          "the key absent, which krb5.conf does not have",
		"\x00hunter": "c.properties: it is not a properties file",
	} {
		h.write("c.properties", text)
		h.refuses(want, withFile)
	}
}

// FuzzClientFile holds that no file crashes, and that each fault names the file.
func FuzzClientFile(f *testing.F) {
	f.Add(plainJAAS + `"${env:A}" extension_a=b;`)
	f.Add("security.protocol=SASL_SSL\nsasl.mechanisms=OAUTHBEARER\nsasl.oauthbearer.config=principal=a\nssl.ca.pem=-----BEGIN")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "Provider") || strings.Contains(text, "{file") || strings.Contains(text, "{directory") {
			return // it would name a file of this machine
		}
		_, err := readClientFile(t.Context(), []byte(text), origin{file: "c.properties"}, func(name string) string { return "x" })
		if err != nil && !strings.HasPrefix(err.Error(), "c.properties") {
			t.Error(err)
		}
	})
}
