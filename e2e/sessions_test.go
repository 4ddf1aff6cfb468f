//go:build kafka

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
)

var loggedHandshake = regexp.MustCompile(`from=(\S+) name=SASLHandshake`)

// mostLogins is the highest number of logins on any one connection.
func mostLogins(log string) (most int) {
	logins := map[string]int{}
	for _, match := range loggedHandshake.FindAllStringSubmatch(log, -1) {
		logins[match[1]]++
		most = max(most, logins[match[1]])
	}
	return most
}

func TestASessionOutlivesReauthentication(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	for mechanism, env := range map[string][]string{
		"SCRAM-SHA-512": {"LAGTOP_SASL_USERNAME=ops", "LAGTOP_SASL_PASSWORD=" + scramPassword},
		"GSSAPI":        {"LAGTOP_SASL_KERBEROS_KEYTAB=" + s.path("ops.keytab")},
		"OAUTHBEARER": {
			"LAGTOP_SASL_OAUTH_TOKEN_URL=" + s.tokens.TokenURL(), "LAGTOP_SASL_OAUTH_SCOPE=6",
			"LAGTOP_SASL_OAUTH_CLIENT_ID=ops", "LAGTOP_SASL_OAUTH_CLIENT_SECRET=" + sectest.ClientSecret,
		},
	} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			topic, group := s.Topic(t, 1), kafkatest.Name("audit")
			s.Commit(t, group, topic, 0)
			u := s.newUser(t, env...)
			screen := u.open("-b", s.named("BRIEF"), "--sasl-mechanism", mechanism, "--log-file", "debug.log", "--interval", "200ms", "--timeout", "60s", group)
			screen.WaitFor(topic)
			kafkatest.Eventually(t, func() error {
				log := u.debugLog()
				if mostLogins(log) < 4 || mechanism == "OAUTHBEARER" && strings.Count(log, "got a token") < 3 {
					return fmt.Errorf("too few renewals in:\n%s", log[max(0, len(log)-3000):])
				}
				return nil
			})
			s.Fill(t, topic, 0, 321)
			screen.WaitForLine(topic, "321")
			log := u.debugLog()
			if _, failure, failed := strings.Cut(log, "msg=failed"); failed {
				t.Errorf("a request failed:%.300s", failure)
			}
			keepsSecrets(t, log)
		})
	}
}

func TestAMemberOutlivesReauthentication(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	topic, group := s.Topic(t, 1), kafkatest.Name("audit")
	u := s.newUser(t, "LAGTOP_SASL_USERNAME=ops", "LAGTOP_SASL_PASSWORD="+scramPassword)
	member := u.start("consume", topic, "--group", group, "--join", "--from", "beginning", "--commit", "sync", "-n", "2", "-X", "heartbeat.interval.ms=300",
		"-b", s.named("BRIEF"), "--sasl-mechanism", "SCRAM-SHA-256", "--log-file", "debug.log", "--timeout", "60s")
	s.Fill(t, topic, 0, 1)
	member.waitForOutput("record-0")
	joins := strings.Count(u.debugLog(), "name=JoinGroup")
	kafkatest.Until(t, "it has logged in again and again", func() bool { return mostLogins(u.debugLog()) >= 4 })
	s.Fill(t, topic, 0, 1)
	member.wait().exits(0)
	wantOffsets(t, s.Cluster, group, topic, 2)
	if now := strings.Count(u.debugLog(), "name=JoinGroup"); joins == 0 || now != joins {
		t.Errorf("it had sent %d requests to join, and now %d", joins, now)
	}
}

func TestATunnelReachesABrokerByItsAdvertisedName(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	u := s.newUser(t, "LAGTOP_TLS_CA="+s.path("ca.pem"))

	const alias = "alias.invalid:9093" // which is not in the broker's certificate
	socks := "socks5://" + sectest.SOCKS(t, map[string]string{farAddress: s.Listener("FAR"), alias: s.Listener("FAR")})
	u.seesBilling("-b", farAddress, "--proxy", socks)
	u.run("groups", "-b", alias, "--proxy", socks).exits(1).complains("not alias.invalid")
	u.run("groups", "-b", "other.invalid:9093", "--proxy", socks).exits(1).complains("could not reach it")
	u.run("doctor", "-b", farAddress, "--proxy", "socks5://me:proxy-secret@"+s.astray).exits(1).prints("FAILED   proxy", "is ssh -D still running?")
	keepsSecrets(t, u.debugLog())

	forward := sectest.Forward(t, s.Listener("FAR"))
	u.seesBilling("-b", farAddress, "--address-map", farAddress+"="+forward)
	u.seesBilling("-b", forward, "--address-map", farAddress+"="+forward)
	// The certificate does have the tunnel's own 127.0.0.1, so this fails only if the advertised name is the one checked.
	u.run("groups", "-b", alias, "--address-map", alias+"="+forward).exits(1).complains("not alias.invalid")

	u.seesBilling("-b", farAddress, "--address-map", alias+"="+forward+","+farAddress+"="+forward, "--command-config",
		u.writeFile("client.properties", "security.protocol=SSL\nssl.endpoint.identification.algorithm=\n"), "-b", alias)
}

// An MSK broker sees this when a role is assumed anew under another session name.
func TestASessionOutlivesAChangeOfPrincipal(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	u := s.newUser(t, "LAGTOP_SASL_OAUTH_TOKEN_COMMAND=cat token")
	u.writeFile("token", s.tokens.Sign("ops", sectest.Audience, 8*time.Second))
	screen := u.open("-b", s.named("BRIEF"), "--sasl-mechanism", "OAUTHBEARER", "--log-file", "debug.log", "--interval", "200ms", "--timeout", "60s")
	screen.WaitFor("billing")
	u.writeFile("token", s.tokens.Sign("CN=ops", sectest.Audience, time.Hour))
	kafkatest.Until(t, "a new connection has renewed its login as the other principal", func() bool {
		_, since, _ := strings.Cut(u.debugLog(), "got a token")
		_, since, _ = strings.Cut(since, "got a token")
		return mostLogins(since) >= 3
	})
	if _, failure, failed := strings.Cut(u.debugLog(), "msg=failed"); failed {
		t.Errorf("a request failed:%.300s", failure)
	}
}
