//go:build kafka

package e2e

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
)

// securedBroker is one broker with the standard authorizer and a listener for each way in:
//
//	MTLS    mutual TLS
//	SASL    TLS, and every mechanism
//	SCRAM   SCRAM-SHA-512 alone, without TLS
//	BRIEF   every mechanism without TLS, in sessions of two seconds
//	FAR     TLS, advertised as kafka-1.invalid:9093
//	ASTRAY  plaintext, advertised at a port where nothing listens
//
// The user "ops" may do anything. Its group "billing" is 77 records behind on "orders".
type securedBroker struct {
	*kafkatest.Kafka
	dir    string // of the stores and keytabs
	kdc    *sectest.KDC
	tokens *sectest.TokenServer
	astray string
	seeded sync.Once
}

// Every user has plainPassword for PLAIN. For SCRAM "ops" has scramPassword, which is set as bytes, through no parser.
const (
	plainPassword = "plain-secret"
	scramPassword = `a;b=c$d"e'f\g ${h} é`
	farAddress    = "kafka-1.invalid:9093"
)

// plainUsers start with no rights, and each belongs to one test.
var plainUsers = []string{"viewer", "nobody", "climber"}

var launchSecured = sync.OnceValues(func() (_ *securedBroker, err error) {
	s := &securedBroker{tokens: sectest.NewTokenServer()}
	afterAllTests(s.tokens.Close)
	s.dir, err = os.MkdirTemp("", "lagtop-secured-")
	if err != nil {
		return nil, err
	}
	afterAllTests(func() { _ = os.RemoveAll(s.dir) })
	closed, err := kafkatest.FreePort()
	if err := errors.Join(err, sectest.CopyStores(s.dir)); err != nil {
		return nil, err
	}
	s.astray = fmt.Sprint("127.0.0.1:", closed)
	s.kdc, err = sectest.LaunchKDC(s.dir, "kafka/localhost", "ops")
	if err != nil {
		return nil, err
	}
	afterAllTests(s.kdc.Close)
	s.Kafka, err = kafkatest.Launch(kafkatest.Config{
		Listeners: []kafkatest.Listener{
			{Name: "MTLS", Protocol: "SSL", Advertised: "localhost"},
			{Name: "SASL", Protocol: "SASL_SSL", Advertised: "localhost"},
			{Name: "SCRAM", Protocol: "SASL_PLAINTEXT"},
			{Name: "BRIEF", Protocol: "SASL_PLAINTEXT", Advertised: "localhost"},
			{Name: "FAR", Protocol: "SSL", Advertised: farAddress},
			{Name: "ASTRAY", Protocol: "PLAINTEXT", Advertised: s.astray},
		},
		Settings: s.settings(),
		JVMFlags: s.javaFlags(),
	})
	if err == nil {
		afterAllTests(s.Close)
	}
	return s, err
})

func (s *securedBroker) settings() []string {
	var passwords strings.Builder
	for _, name := range append([]string{"ops"}, plainUsers...) {
		fmt.Fprintf(&passwords, " user_%s=%q", name, plainPassword)
	}
	settings := `
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:ops;User:CN=ops
ssl.keystore.type=PEM
ssl.keystore.location=@DIR/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=@DIR/ca.pem
sasl.kerberos.service.name=kafka
sasl.oauthbearer.jwks.endpoint.url=` + s.tokens.KeysURL() + `
sasl.oauthbearer.expected.audience=` + sectest.Audience + `
sasl.oauthbearer.expected.issuer=` + sectest.Issuer + `
listener.name.mtls.ssl.client.auth=required
listener.name.brief.connections.max.reauth.ms=2000
listener.name.scram.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.scram.scram-sha-512.sasl.jaas.config=@JAAS.scram.ScramLoginModule required;`
	for _, listener := range []string{"sasl", "brief"} {
		settings += strings.ReplaceAll(`
@.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,GSSAPI
@.plain.sasl.jaas.config=@JAAS.plain.PlainLoginModule required`+passwords.String()+`;
@.scram-sha-256.sasl.jaas.config=@JAAS.scram.ScramLoginModule required;
@.scram-sha-512.sasl.jaas.config=@JAAS.scram.ScramLoginModule required;
@.oauthbearer.sasl.jaas.config=@JAAS.oauthbearer.OAuthBearerLoginModule required;
@.oauthbearer.sasl.server.callback.handler.class=@JAAS.oauthbearer.OAuthBearerValidatorCallbackHandler
@.gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required \
  useKeyTab=true storeKey=true isInitiator=false keyTab="@DIR/kafka.keytab" principal="kafka/localhost@LAGTOP.TEST";`, "@.", "listener.name."+listener+".")
	}
	return []string{s.expand(settings)}
}

// expand fills in a properties file's paths and class names.
func (s *securedBroker) expand(text string) string {
	return strings.NewReplacer("@DIR", s.dir, "@JAAS", "org.apache.kafka.common.security", "@TOKENS", s.tokens.TokenURL()).Replace(text)
}

func (s *securedBroker) javaFlags() []string {
	return []string{
		"-Djava.security.krb5.conf=" + s.kdc.Config(),
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + s.tokens.KeysURL() + "," + s.tokens.TokenURL() + ",file://" + s.path("token"),
	}
}

func (s *securedBroker) path(name string) string { return filepath.Join(s.dir, name) }

// named is a listener's address under the name that is in the broker's Kerberos principal.
func (s *securedBroker) named(listener string) string {
	return strings.Replace(s.Listener(listener), "127.0.0.1", "localhost", 1)
}

// newUser is a user of a host that is set up for the realm.
func (s *securedBroker) newUser(t testing.TB, env ...string) *user {
	return newUser(t, append([]string{"KRB5_CONFIG=" + s.kdc.Config()}, env...)...)
}

func securedKafka(t testing.TB) *securedBroker {
	t.Helper()
	s, err := launchSecured()
	if err != nil {
		t.Fatalf("start the secured broker: %v", err)
	}
	s.seeded.Do(func() {
		s.setSCRAMPassword(t)
		s.CreateTopic(t, "orders", 1)
		s.Fill(t, "orders", 0, 100)
		s.Commit(t, "billing", "orders", 23)
	})
	return s
}

func (s *securedBroker) setSCRAMPassword(t testing.TB) {
	const iterations = 4096
	salt := []byte("salt")
	short, err256 := pbkdf2.Key(sha256.New, scramPassword, salt, iterations, sha256.Size)
	long, err512 := pbkdf2.Key(sha512.New, scramPassword, salt, iterations, sha512.Size)
	if err := errors.Join(err256, err512); err != nil {
		t.Fatal(err)
	}
	for mechanism, salted := range map[int8][]byte{1: short, 2: long} {
		s.Request(t, &kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
			{Name: "ops", Mechanism: mechanism, Iterations: iterations, Salt: salt, SaltedPassword: salted},
		}})
	}
	kafkatest.Until(t, "the broker knows both passwords", func() bool {
		known := s.Request(t, &kmsg.DescribeUserSCRAMCredentialsRequest{}).(*kmsg.DescribeUserSCRAMCredentialsResponse).Results
		return len(known) == 1 && len(known[0].CredentialInfos) == 2
	})
}

// seesBilling fails the test unless lagtop, with these flags, reads the group and its first unread record.
func (u *user) seesBilling(flags ...string) {
	u.t.Helper()
	r := u.run(append([]string{"describe", "billing", "-o", "json", "--timeout", "60s", "--log-file", "debug.log"}, flags...)...).exits(0)
	if g := decodeJSON[document](r).group(u.t, "billing"); g.Lag == nil || *g.Lag != 77 || g.AgeSeconds == nil {
		u.t.Fatalf("want a lag of 77 and its age: %v", r)
	}
	keepsSecrets(u.t, r.Stdout+r.Stderr+u.debugLog())
}

func (u *user) debugLog() string {
	u.t.Helper()
	text, err := os.ReadFile(filepath.Join(u.Home, "debug.log"))
	if err != nil || len(text) == 0 {
		u.t.Fatalf("there is no log: %v", err)
	}
	return string(text)
}

// keepsSecrets goes by the ending of every password in these tests.
func keepsSecrets(t testing.TB, output string) {
	t.Helper()
	for _, secret := range []string{"-secret", scramPassword[:7], sectest.TokenPrefix, "PRIVATE KEY"} {
		if strings.Contains(output, secret) {
			t.Fatalf("%q is in:\n%s", secret, output)
		}
	}
}
