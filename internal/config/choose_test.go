package config

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/kafka/conn"
)

const twoContexts = `
context: prod
interval: 3s
contexts:
  prod:
    bootstrap_server: [prod-1:9093, prod-2:9093]
    read_only: true
    color: red
    proxy: socks5://bastion:1080
    tls: {cert: ~/client.pem}
    sasl: {mechanism: PLAIN, username: ops, password: hunter}
  dev:
    bootstrap_server: dev:9092
    interval: 4s
`

func TestAFlagBeatsTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	h := newHost(t, twoContexts)
	is := func(want time.Duration, flags ...string) {
		t.Helper()
		if got := h.settings(flags...).Interval; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	is(3 * time.Second)
	is(4*time.Second, "context=dev")
	h.env["LAGTOP_INTERVAL"] = "5s"
	is(5*time.Second, "context=dev")
	is(6*time.Second, "interval=6s")

	h.env["LAGTOP_BOOTSTRAP_SERVER"] = "other:1"
	if got := h.settings("context=dev").Connection.Bootstrap; !slices.Equal(got, []string{"dev:9092"}) {
		t.Errorf("--context led to %s", got)
	}
	h.refuses(`did you mean "prod"?`, "context=prd")
}

func TestReadOnlyFromAnySourceWins(t *testing.T) {
	h := newHost(t, twoContexts)
	for flags, want := range map[string]bool{
		"read-only=false":                          true,
		"context=dev":                              false,
		"context=dev read-only=true":               true,
		"context=dev bootstrap-server=PROD-2:9093": true,
	} {
		if got := h.settings(strings.Fields(flags)...).Connection.ReadOnly; got != want {
			t.Errorf("%s: read-only is %t", flags, got)
		}
	}
	h.env["LAGTOP_READ_ONLY"] = "1"
	if !h.settings("context=dev", "read-only=false").Connection.ReadOnly {
		t.Error("a flag undid the environment's read-only")
	}
}

func TestABrokenContextStillGuardsItsBrokersAndHindersNoOthers(t *testing.T) {
	h := newHost(t, "contexts:\n  prod: {command_config: ~/prod.properties, read_only: true}")
	h.write("prod.properties", "ssl.slip=1\nbootstrap.servers=prod:9093")
	if !h.settings("bootstrap-server=prod:9093").Connection.ReadOnly {
		t.Error("its brokers can be changed")
	}
	h.env["LAGTOP_CONTEXT"] = "prod"
	h.refuses("prod.properties:1: unknown key")
	h.settings("bootstrap-server=dev:9092")
}

func TestAContextsCredentialsGoOnlyToItsBrokers(t *testing.T) {
	h := newHost(t, twoContexts)
	h.write("other.properties", "bootstrap.servers=other:9092")
	if s := h.settings("bootstrap-server=prod-2:9093"); s.Connection.Login == nil || s.Connection.TLS == nil || s.Name != "prod" || s.Color != "red" {
		t.Errorf("one of its own brokers got %+v", s)
	}
	for _, flag := range []string{"bootstrap-server=other:9092", "bootstrap-server=prod-1:9093,other:9092", "command-config=other.properties", "context=dev"} {
		if s := h.settings(flag); s.Connection.Login != nil || s.Connection.TLS != nil || s.Connection.Proxy != nil || s.Name == "prod" {
			t.Errorf("%s got %+v", flag, s)
		}
	}
	if advice := h.settings("bootstrap-server=other:9092").Connection.Advice; !strings.Contains(advice, `context "prod" were not used`) {
		t.Errorf("the advice is %q", advice)
	}
}

func TestASwitchCarriesOverOnlyWhatHoldsForAnyCluster(t *testing.T) {
	h := newHost(t, twoContexts)
	h.env["LAGTOP_SASL_PASSWORD"] = "hunter"
	c, err := h.load("sasl-mechanism=PLAIN", "sasl-username=ops", "tls=true", "proxy=socks5://a:1", "read-only=true", "interval=9s")
	if err != nil {
		t.Fatal(err)
	}
	s, err := c.Switch(t.Context(), "dev", nil)
	if to := s.Connection; err != nil || to.Login != nil || to.TLS != nil || to.Proxy != nil || !to.ReadOnly || s.Interval != 9*time.Second {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestNothingIsTakenFromTheCurrentDirectory(t *testing.T) {
	h := newHost(t, "")
	for _, name := range []string{"config.yaml", "lagtop/config.yaml", ".config/lagtop/config.yaml", "client.properties"} {
		h.write(name, "not: [valid")
	}
	for _, env := range []map[string]string{{}, {"HOME": ".", "XDG_CONFIG_HOME": "."}} {
		h.env = env
		if h.settings().File != "" {
			t.Errorf("a file was read with %v", env)
		}
	}

	h = newHost(t, "sasl: {mechanism: PLAIN, username: ops, password_command: cat password}\ntls: {ca: ca.pem, enabled: false}")
	h.write("password", "from the current directory")
	h.write(".config/lagtop/password", "from beside the file")
	if got := h.settings().Connection.Login.(conn.Password).Secret; got != "from beside the file" {
		t.Errorf("the password came %s", got)
	}
	h.refuses(".config/lagtop/ca.pem: no such file", "tls=true")
}

func TestWhereAPasswordComesFrom(t *testing.T) {
	h := newHost(t, "")
	login := []string{"sasl-mechanism=plain", "sasl-username=ops"}
	is := func(want string, flags ...string) {
		t.Helper()
		if got := h.settings(append(flags, login...)...).Connection.Login.(conn.Password).Secret; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	h.write("password", "\ufeff a b \r\nnotes\r\n")
	is(" a b ", "sasl-password-file=password")
	is("c", "sasl-password-command=echo c; echo notes")
	h.refuses("--sasl-password-command: the command failed (exit status 3)", append(login, "sasl-password-command=echo hunter; echo hunter >&2; exit 3")...)
	h.refuses("far more than a secret", append(login, "sasl-password-command=head -c 5000000 /dev/zero")...)
	h.refuses("set LAGTOP_SASL_PASSWORD,", login...)
	h.ask = func(context.Context, string) (string, error) { return "typed", nil }
	is("typed")
	h.env["LAGTOP_SASL_PASSWORD"] = "set"
	is("set")
}

func TestNoFlagTakesASecret(t *testing.T) {
	for _, s := range keyVariants() {
		if s.shape == secret && s.form == literal && s.help != "" {
			t.Errorf("--%s would show a secret to ps", s.flag())
		}
	}
}

func TestTheLogIsPrivateAndSaysWhereSettingsCameFrom(t *testing.T) {
	newHost(t, twoContexts).settings("log-file=debug.log")
	text, _ := os.ReadFile("debug.log")
	info, err := os.Stat("debug.log")
	if err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(string(text), "contexts.prod.sasl.password") || strings.Contains(string(text), "hunter") {
		t.Errorf("%v, %v:\n%s", info, err, text)
	}
}
