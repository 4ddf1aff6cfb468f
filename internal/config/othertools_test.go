package config

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"lagtop/internal/testkit/sectest"
	"lagtop/kafka/conn"
)

func TestKcatsFileComesAfterAllOfLagtopsOwn(t *testing.T) {
	const contexts = "contexts:\n  prod:\n    bootstrap_server: prod:1\n"
	for _, c := range []struct{ kcat, yaml, flag, want string }{
		{"kcat.conf", "", "", "kcat:1 true"},
		{"kcat.conf", "interval: 5s\n" + contexts, "", "kcat:1 true"},
		{"kcat.conf", "", "bootstrap-server=kcat:1", "kcat:1 true"},
		{"kcat.conf", "", "bootstrap-server=other:1", "other:1 false"},
		{"no-brokers.conf", "", "bootstrap-server=other:1", "other:1 true"},
		{"absent", "", withFile, "own:1 false"},
		{"absent", "bootstrap_server: own:1", "", "own:1 false"},
		{"absent", contexts, "context=prod", "prod:1 false"},
	} {
		h := newHost(t, c.yaml)
		h.env["KCAT_CONFIG"] = c.kcat
		h.write("kcat.conf", "bootstrap.servers=kcat:1\nsecurity.protocol=ssl")
		h.write("no-brokers.conf", "security.protocol=ssl")
		h.write("c.properties", "bootstrap.servers=own:1")
		got := h.settings(c.flag).Connection
		if fmt.Sprint(got.Bootstrap[0], " ", got.TLS != nil) != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
		if withheld := c.want == "other:1 false"; withheld != strings.Contains(got.Advice, "of KCAT_CONFIG were not used") {
			t.Errorf("%+v: the advice is %q", c, got.Advice)
		}
	}
	h := newHost(t, "contexts:\n  prod:\n    bootstrap_server: prod:1\n    read_only: true")
	h.env["KAFKACAT_CONFIG"] = "kcat.conf"
	h.refuses("KAFKACAT_CONFIG: cannot read kcat.conf")
	h.write("kcat.conf", "bootstrap.servers=prod:1")
	if !h.settings().Connection.ReadOnly {
		t.Error("a read-only context does not guard its broker")
	}
}

func TestADirectoryOfAuthorities(t *testing.T) {
	h := newHost(t, "")
	h.write("c.properties", "security.protocol=ssl\nssl.ca.location=cas")
	h.write("cas/README", "not a certificate")
	h.write("cas/old/ca.pem", string(sectest.Store("ca.pem")))
	h.refuses("c.properties:2: ssl.ca.location: cannot use cas: no file in the directory is a certificate", withFile)

	link := func(name, target string) {
		if err := os.Symlink(target, "cas/"+name); err != nil {
			t.Fatal(err)
		}
	}
	trusts := func(names ...string) {
		t.Helper()
		want := sectest.Roots(names[0])
		for _, name := range names[1:] {
			want.AppendCertsFromPEM(sectest.Store(name))
		}
		if !h.settings(withFile).Connection.TLS.Roots.Equal(want) {
			t.Errorf("it does not trust exactly %s", names)
		}
	}
	link("dangling.pem", "absent")
	link("other.crt", "../other-ca.pem")
	trusts("other-ca.pem")
	link("0123abcd.0", "old/ca.pem")
	trusts("ca.pem") // as OpenSSL does
	link("4567abcd.1", "other.crt")
	trusts("ca.pem", "other-ca.pem")
}

func TestTheTicketCacheOfKrb5Conf(t *testing.T) {
	h := newHost(t, "")
	h.env["KRB5_CONFIG"] = "absent:first.conf:second.conf"
	h.write("c.properties", "security.protocol=SASL_SSL")
	h.write("first.conf", "[libdefaults]\ndns_canonicalize_hostname = fallback")
	h.write("second.conf", "[libdefaults]\ndefault_ccache_name = FILE:tickets/%{uid}")
	h.refuses(fmt.Sprintf("there is no Kerberos ticket (cannot read tickets/%d", os.Getuid()), withFile)
}

func jaasFile(mechanism, options string) string {
	return "security.protocol=SASL_SSL\nsasl.mechanism=" + mechanism + "\nsasl.jaas.config=a.B required " + options + ";\n"
}

func TestMSKsOptionsAreTaken(t *testing.T) {
	h := newHost(t, "")
	h.env["AWS_REGION"] = "eu-west-1"
	h.write("c.properties", jaasFile("AWS_MSK_IAM", `awsRoleArn="arn" awsRoleSessionName="me" awsRoleExternalId="7" awsStsRegion="us-east-2" `+
		`awsRoleAccessKeyId="id" awsRoleSecretAccessKey="key" awsRoleSessionToken="session" awsDebugCreds=true`))
	s := h.settings(withFile)
	signer, err := s.resolver.awsSigner(t.Context(), value{}, "a:1")
	if got := fmt.Sprint(signer.Role, signer.Keys, s.Warnings, err); got != "{arn me 7 us-east-2} {id key session} [] <nil>" {
		t.Errorf("got %s", got)
	}
	h.write("c.properties", jaasFile("AWS_MSK_IAM", `awsRoleSecretAccessKey="hunter"`))
	h.refuses("awsRoleSecretAccessKey: a secret access key needs its access key id", withFile)
}

func TestALoginOptionThatIsNotUnderstoodIsNamed(t *testing.T) {
	h := newHost(t, "")
	for options, want := range map[string]string{
		`serviceName=kafka`: "",
		`serviceNam=kafka`:  `c.properties:3: sasl.jaas.config: a login option is not understood, and is ignored: serviceNam; did you mean "serviceName"`,
		`tenant=a zone=b`:   "login options are not understood, and are ignored: tenant and zone",
		`hunter2=x`:         "ignored: one whose name may be part of a secret",
	} {
		h.write("c.properties", jaasFile("PLAIN", "username=ops password=p "+options))
		s := h.settings(withFile)
		if got := strings.Join(s.Warnings, ""); !strings.Contains(got, want) || (got == "") != (want == "") || s.Connection.Login.(conn.Password).User != "ops" {
			t.Errorf("%s: got %q, want %s", options, got, want)
		}
	}
	h.write("c.properties", jaasFile("OAUTHBEARER", `oauth.token.endpoint.uri="https://a.test" oauth.client.id=a oauth.client.secret=b oauth.refresh.token=hunter`))
	h.refuses("oauth.refresh.token: lagtop gets tokens only with a client id and secret", withFile)
}

func TestStrimzisAudienceAndConfluentsPoolReachTheirServers(t *testing.T) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"for-%s"}`, r.FormValue("audience"))
	}))
	defer endpoint.Close()
	h := newHost(t, "")
	for extra, want := range map[string]string{"": "pool-1", "bearer.auth.identity.pool.id=pool-2": "pool-2"} {
		h.write("c.properties", jaasFile("OAUTHBEARER", `oauth.token.endpoint.uri="`+endpoint.URL+`" oauth.client.id=a oauth.client.secret=b `+
			`oauth.audience=kafka extension_identityPoolId=pool-1 oauth.sasl.extension.zone=eu`)+
			"schema.registry.url="+endpoint.URL+"\nbearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT\n"+extra)
		s := h.settings(withFile)
		registry, err := s.Registry(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		token, err := registry.Token(t.Context())
		if pool := registry.Header.Get("Confluent-Identity-Pool-Id"); token != "for-kafka" || pool != want {
			t.Errorf("%q: got %s in the pool %s, %v", extra, token, pool, err)
		}
		if got := s.resolver.values["sasl.oauth.extensions"].text; got != "identityPoolId=pool-1,zone=eu" {
			t.Errorf("the extensions are %s", got)
		}
	}
}
