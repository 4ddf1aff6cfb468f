package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
)

// server is a running lagtop serve.
type server struct {
	*job
	addr string
}

var servingOn = regexp.MustCompile(`serving /metrics on (\S+);`)

// serve starts lagtop serve on a free port, unless args name one.
func (u *user) serve(args ...string) *server {
	u.t.Helper()
	return awaitServer(u.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

func awaitServer(j *job) *server {
	j.t.Helper()
	kafkatest.Until(j.t, "it listens", func() bool { return j.Ended() || servingOn.MatchString(j.Stderr.String()) })
	if j.Ended() {
		j.t.Fatal(j.wait())
	}
	return &server{j, servingOn.FindStringSubmatch(j.Stderr.String())[1]}
}

func get(client *http.Client, url string) (status int, body string, err error) {
	answer, err := client.Get(url)
	if err != nil {
		return 0, "", err
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	return answer.StatusCode, string(data), err
}

func (s *server) metrics() string {
	s.t.Helper()
	status, body, err := get(http.DefaultClient, "http://"+s.addr+"/metrics")
	if err != nil || status != http.StatusOK {
		s.t.Fatalf("got %d and %v\n%s", status, err, &s.Stderr)
	}
	return body
}

// await waits for one scrape that has all the lines, and returns it.
func (s *server) await(lines ...string) (metrics string) {
	s.t.Helper()
	kafkatest.Eventually(s.t, func() error {
		metrics = s.metrics()
		for _, line := range lines {
			if !strings.Contains(metrics, "\n"+line+"\n") {
				return fmt.Errorf("no %s in\n%s\n%s", line, metrics, &s.Stderr)
			}
		}
		return nil
	})
	return metrics
}

func (s *server) stop() {
	s.t.Helper()
	s.Signal(syscall.SIGTERM)
	s.wait().exits(0)
}

func TestServeWatchesSeveralClustersAndForgetsWhatIsGone(t *testing.T) {
	t.Parallel()
	k, u := twoGroups(t), newUser(t)
	u.writeFile(".config/lagtop/config.yaml", fmt.Sprintf("contexts:\n  prod: {bootstrap_server: %q}\n  dead: {bootstrap_server: %q}\n", k.Addr, closedAddress(t)))
	s := u.serve("--context", "prod", "--context", "dead", "--interval", "100ms", "--except", "mailer")
	metrics := s.await(`lagtop_up{cluster="prod"} 1`, `lagtop_up{cluster="dead"} 0`,
		`lagtop_group_lag{cluster="prod",group="billing"} 77`, `lagtop_group_topic_lag{cluster="prod",group="billing",topic="orders"} 77`)
	if strings.Contains(metrics, "mailer") || strings.Contains(metrics, "partition=") {
		t.Errorf("too much is served:\n%s", metrics)
	}
	if status, _, err := get(http.DefaultClient, "http://"+s.addr+"/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gives %d and %v", status, err)
	}
	k.DeleteGroup(t, "billing")
	kafkatest.Until(t, "its series are gone", func() bool { return !strings.Contains(s.metrics(), "billing") })

	u.run("serve", "--context", "prod", "--listen", s.addr).exits(1).complains("address already in use")
	s.stop()
	s.wait().complains("dead: no answer", "refused")
	u.run("serve", "--context", "prod", "--context", "dead", "-b", k.Addr).exits(2).complains("--bootstrap-server", "several contexts")
	u.run("serve", "--context", "prd", "--context", "dead").exits(2).complains(`no context "prd"`)
	for flags, want := range map[string]string{
		"--listen 9308": "a host and a port", "--compat burrow": "kafka_exporter", "--keep 0": "--keep must", "--keep-size 1GB": "needs --keep", "--keep-size 100": "like 500MB",
	} {
		u.run(strings.Fields("serve --context prod " + flags)...).exits(2).complains(want)
	}
}

func TestAScrapeSendsKafkaNothing(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	k.CreateTopic(t, "unread", 1)
	k.Fill(t, "unread", 0, 9)
	proxy := k.Proxy(t)
	s := newUser(t).serve("-b", proxy.Addr, "--interval", "1h", "--compat", "kafka_exporter", "billing")
	s.await(fmt.Sprintf(`kafka_topic_partition_current_offset{cluster=%q,topic="unread",partition="0"} 9`, proxy.Addr))
	// What the first refresh began may still be under way, so this waits for a quiet hundred.
	kafkatest.Until(t, "a hundred scrapes pass without a request", func() bool {
		before := proxy.Counts()
		for range 100 {
			s.metrics()
		}
		return maps.Equal(before, proxy.Counts())
	})
}

func TestServeTakesTLSAndBasicAuthFromAWebConfig(t *testing.T) {
	t.Parallel()
	k, u := twoGroups(t), newUser(t)
	u.writeFile("web/identity.pem", string(sectest.Store("broker.pem")))
	config := u.writeFile("web/web.yml", `tls_server_config: {cert_file: identity.pem, key_file: identity.pem}
basic_auth_users: {prometheus: "$2b$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW"}
`)
	s := u.serve("-b", k.Addr, "--web.config.file", config)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: sectest.Roots("ca.pem")}}}
	for prefix, want := range map[string]int{
		"https://prometheus:secret@": http.StatusOK, "https://prometheus:wrong@": http.StatusUnauthorized, "https://": http.StatusUnauthorized, "http://": http.StatusBadRequest,
	} {
		if status, _, err := get(client, prefix+s.addr+"/metrics"); status != want {
			t.Errorf("%s: got %d and %v, want %d", prefix, status, err, want)
		}
	}
	u.run("serve", "-b", k.Addr, "--web.config.file", u.writeFile("typo.yml", "basic_auth_user: {}\n")).exits(1).complains("typo.yml", "basic_auth_user")
}

func TestPlayOpensWhatServeKeptAcrossARestart(t *testing.T) {
	t.Parallel()
	k, u := twoGroups(t), newUser(t)
	u.run("play", "-b", k.Addr).exits(1).complains("no recordings", "serve --keep")
	for _, lag := range []int{77, 477} {
		s := u.serve("-b", k.Addr, "--interval", "100ms", "--keep", "7d")
		s.await(fmt.Sprintf(`lagtop_group_lag{cluster=%q,group="billing"} %d`, k.Addr, lag), fmt.Sprintf(`lagtop_recording_up{cluster=%q} 1`, k.Addr))
		u.run("serve", "-b", k.Addr, "--listen", "127.0.0.1:0", "--keep", "7d").exits(1).complains("another lagtop serve")
		s.stop()
		k.Fill(t, "orders", 0, 400)
	}
	u.run("play", "-b", k.Addr, "billing", "--at", "start", "-o", "json").exits(0).prints(`"lag":77`)
	u.run("play", "-b", k.Addr, "-o", "json").exits(0).prints(`"lag":477`)
	u.run("play", filepath.Join(u.Home, ".local/state/lagtop/recordings", k.Addr), "-o", "json").exits(0).prints(`"lag":477`)
	u.run("play", "-b", closedAddress(t)).exits(1).complains("choose " + k.Addr)
	u.open("play", "-b", k.Addr).WaitFor("the end", "billing", "477")
}

func TestADiskThatTakesNoMoreStopsOnlyTheRecording(t *testing.T) {
	t.Parallel()
	k, u := twoGroups(t), newUser(t)
	cmd := exec.Command("sh", "-c", `ulimit -f 2 && exec "$@"`, "sh", binary, "serve", "-b", k.Addr, "--listen", "127.0.0.1:0", "--interval", "100ms", "--keep", "7d")
	cmd.Env = u.Env
	s := awaitServer(u.startCommand(cmd))
	s.await(fmt.Sprintf(`lagtop_recording_up{cluster=%q} 0`, k.Addr))
	k.Fill(t, "orders", 0, 400)
	s.await(fmt.Sprintf(`lagtop_group_lag{cluster=%q,group="billing"} 477`, k.Addr))
	s.stop()
	s.wait().complains("the recording has stopped")
	u.run("play", "-b", k.Addr, "--at", "start", "-o", "json").exits(0).prints(`"lag":77`)
}
