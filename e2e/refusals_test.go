//go:build kafka

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/sectest"
)

type doctorDoc struct {
	Checks []struct{ Section, Name, Status, Detail, Lost string }
}

func TestAFailedConnectionNamesItsCause(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	const (
		trust    = "TLS_CA=@DIR/ca.pem "
		kerberos = trust + "SASL_MECHANISM=GSSAPI SASL_KERBEROS_KEYTAB=@DIR/ops.keytab "
		oauth    = trust + "SASL_MECHANISM=OAUTHBEARER "
	)
	for _, c := range []struct{ name, listener, settings, step, cause string }{
		{"plaintext to TLS", "MTLS", "", "TLS", "this port expects TLS"},
		{"TLS to plaintext", "PLAINTEXT", "TLS=true", "TLS", "it is probably plaintext"},
		{"unknown authority", "SASL", "TLS_CA=@DIR/other-ca.pem", "TLS", "signed by an unknown authority (CN=Test CA)"},
		{"no client certificate", "MTLS", trust, "TLS", "requires a client certificate; give one"},
		{"a stranger's certificate", "MTLS", trust + "TLS_CERT=@DIR/stranger.pem", "TLS", "from another authority than ours (CN=Other CA)"},
		{"an expired certificate", "MTLS", trust + "TLS_CERT=@DIR/expired.pem", "TLS", "refused the client certificate of CN=expired"},
		{"no SASL", "SCRAM", "", "SASL", "requires SASL and no credentials were given; it offers SCRAM-SHA-512"},
		{"unwanted SASL", "PLAINTEXT", "SASL_MECHANISM=PLAIN", "SASL", "this port does not use SASL"},
		{"wrong mechanism", "SCRAM", "SASL_MECHANISM=PLAIN", "SASL", "does not offer the SASL mechanism PLAIN; it offers SCRAM-SHA-512"},
		{"wrong mechanism, Kerberos", "SCRAM", kerberos + "TLS=false", "SASL", "does not offer the SASL mechanism GSSAPI; it offers SCRAM-SHA-512"},
		{"wrong SCRAM password", "SCRAM", "SASL_MECHANISM=SCRAM-SHA-512", "SASL", `password is wrong: the broker refused "ops" with SCRAM-SHA-512`},
		{"wrong PLAIN password", "SASL", trust + "SASL_MECHANISM=PLAIN", "SASL", `password is wrong: the broker refused "ops" with PLAIN`},
		{"wrong client secret", "SASL", oauth + "SASL_OAUTH_TOKEN_URL=@TOKENS SASL_OAUTH_CLIENT_ID=ops SASL_OAUTH_CLIENT_SECRET=wrong-secret", "SASL", `refused client "ops" (HTTP 401, invalid_client)`},
		{"a token for another audience", "SASL", oauth + "SASL_OAUTH_TOKEN=" + s.tokens.Sign("ops", "other", time.Hour), "SASL", "the token was not accepted"},
		{"an expired token", "SASL", oauth + "SASL_OAUTH_TOKEN=" + s.tokens.Sign("ops", sectest.Audience, -time.Hour), "SASL", "it expired at"},
		{"wrong Kerberos service", "SASL", kerberos + "SASL_KERBEROS_SERVICE_NAME=broker", "SASL", "the KDC knows no principal broker/HOST"},
		{"wrong Kerberos principal", "SASL", kerberos + "SASL_KERBEROS_PRINCIPAL=kafka/localhost", "SASL", "has no key for kafka/localhost@LAGTOP.TEST"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := s.newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+s.named(c.listener), "LAGTOP_TIMEOUT=60s", "LAGTOP_LOG_FILE=debug.log")
			for setting := range strings.FieldsSeq(c.settings) {
				u.Env = append(u.Env, "LAGTOP_"+s.expand(setting))
			}
			if strings.Contains(c.settings, "SASL") {
				u.Env = append(u.Env, "LAGTOP_SASL_USERNAME=ops", "LAGTOP_SASL_PASSWORD=wrong-secret")
			}
			failed := u.run("groups").exits(1).complains(c.cause)
			if strings.Count(failed.Stderr, "\n") != 1 {
				t.Errorf("want one line: %v", failed)
			}
			examined := u.run("doctor", "-o", "json").exits(1)
			checks := decodeJSON[doctorDoc](examined).Checks
			if last := checks[len(checks)-1]; last.Name != c.step || last.Status != "failed" || !strings.Contains(failed.Stderr, last.Detail) || last.Lost != "everything" {
				t.Errorf("want the step %s to fail with the sentence of %v: %v", c.step, failed, examined)
			}
			keepsSecrets(t, failed.Stderr+examined.Stdout+examined.Stderr+u.debugLog())
		})
	}
}

func TestTheMonitorExplainsAFailedLogin(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	screen := s.newUser(t, "LAGTOP_SASL_PASSWORD=wrong-secret").open("-b", s.Listener("SCRAM"), "--sasl-mechanism", "PLAIN", "--sasl-username", "ops")
	screen.WaitUntil("the cause is shown", func(text string) bool {
		return strings.Contains(strings.Join(strings.Fields(text), " "), "does not offer the SASL mechanism PLAIN; it offers SCRAM-SHA-512")
	})
	keepsSecrets(t, string(screen.Raw()))
}

func TestAnUnreachableAdvertisedAddressIsExplained(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	u, bootstrap := s.newUser(t), s.Listener("ASTRAY")
	remedy := "--address-map " + s.astray + "=" + bootstrap
	u.run("describe", "billing", "-b", bootstrap).exits(1).complains("advertised.listeners", remedy)
	u.run("doctor", "-b", bootstrap).exits(1).prints("FAILED   broker 1", "advertised.listeners", remedy)
	u.seesBilling(append(strings.Fields(remedy), "-b", bootstrap)...)
}

func TestDoctorWalksEveryStep(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	u := s.newUser(t, "LAGTOP_SASL_PASSWORD="+plainPassword)
	r := u.run("doctor", "billing", "-b", s.named("SASL"), "--tls-ca", s.path("ca.pem"), "--sasl-mechanism", "PLAIN", "--sasl-username", "ops", "-o", "json").exits(0)
	var names []string
	for _, check := range decodeJSON[doctorDoc](r).Checks {
		if names = append(names, check.Name); check.Status != "ok" && check.Name != "transactional id Write" {
			t.Errorf("a super user fails %+v", check)
		}
	}
	if want := []string{"name", "TCP", "TLS", "versions", "SASL", "broker 1", "cluster Describe"}; !slices.Equal(names[:len(want)], want) {
		t.Errorf("got the checks %q, want first %q", names, want)
	}
}
