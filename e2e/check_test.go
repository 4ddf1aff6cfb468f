package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
)

// checkedCluster has a group of each health that one look can tell.
func checkedCluster(t *testing.T) *kafkatest.Cluster {
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "old", 1)
	k.FillAt(t, "old", 0, 100, time.Now().Add(-72*time.Hour))
	k.CreateTopic(t, "new", 1)
	k.FillAt(t, "new", 0, 100, time.Now().Add(-time.Minute))
	k.Commit(t, "done", "old", 100)
	k.Commit(t, "leftover", "old", 10)
	k.Commit(t, "unproven", "new", 40)
	k.Commit(t, "a|b\x1b[2J", "new", 9000)
	return k
}

func TestCheckGivesOneLineAndAnExitCode(t *testing.T) {
	t.Parallel()
	k := checkedCluster(t)
	for name, c := range map[string]struct {
		args, config string
		code         int
		want         string
	}{
		"ok":                              {"done", "", 0, `^LAGTOP OK - done: ok, .* \[127\.0\.0\.1:\d+\] \| lag=0 age=0s groups=1 critical=0 warning=0 learning=0 unknown=0\n$`},
		"learning":                        {"unproven", "", 3, `^LAGTOP UNKNOWN - unproven: learning.*\nunproven: learning: 60 records wait`},
		"a finding wins over learning":    {"", "", 2, `^LAGTOP CRITICAL - a\\x7cb[^|\x1b]*: past end \(of 4 groups\) \[\S+\] \|[^|\x1b]*$`},
		"a named leftover is stopped":     {"leftover", "", 2, `^LAGTOP CRITICAL - leftover: stopped`},
		"a lag at its limit":              {"unproven --max-lag 60", "", 3, `^LAGTOP UNKNOWN`},
		"a lag over its limit":            {"unproven --max-lag 59", "", 2, `threshold: The lag is 60, over the limit of 59`},
		"an age over its limit":           {"unproven --max-age 30s", "", 2, `threshold: The oldest unread record has waited \w+, over the limit of 30s`},
		"an age in days":                  {"unproven --max-age 2d", "", 3, `^LAGTOP UNKNOWN - unproven: learning`},
		"a limit in the config":           {"unproven", `[{match: "un*", max_lag: 5}]`, 2, `over the limit of 5\.`},
		"a limit on a leftover":           {"", `[{match: leftover, max_lag: 50}]`, 2, `\nleftover: critical, threshold: The lag is 90, over the limit of 50`},
		"a flag's limit on a muted group": {"unproven --max-lag 5", `[{match: "un*", mute: true}]`, 2, `^LAGTOP CRITICAL - unproven: over limit`},
		"a flag beats the config":         {"unproven --max-lag 100", `[{match: "un*", max_lag: 5}]`, 3, `^LAGTOP UNKNOWN`},
		"mutes, and leftovers":            {"", `[{match: "a|*", mute: true}, {match: unproven, mute: true}]`, 0, `^LAGTOP OK - 4 groups, none in trouble`},
		"a misspelt name":                 {"dnoe", "", 3, `^LAGTOP UNKNOWN - no group is named "dnoe".*done`},
		"a negative limit":                {"--max-lag -1", "", 3, `^LAGTOP UNKNOWN - --max-lag cannot be negative`},
		"an unknown flag":                 {"--frob", "", 3, `^LAGTOP UNKNOWN - unknown flag --frob`},
		"a broken config":                 {"done", `[{match: x, max_lag: many}]`, 3, `^LAGTOP UNKNOWN - .*max_lag`},
		"no cluster":                      {"-b " + closedAddress(t), "", 3, `^LAGTOP UNKNOWN - .*refused.* \[127\.0\.0\.1:\d+\]\n`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			if c.config != "" {
				u.writeFile(".config/lagtop/config.yaml", "groups: "+c.config+"\n")
			}
			args := strings.Fields("check --for 0s " + c.args)
			if !strings.Contains(c.args, "-b ") {
				args = append(args, "-b", k.Addr)
			}
			if r := u.run(args...).exits(c.code); !regexp.MustCompile(c.want).MatchString(r.Stdout) {
				t.Errorf("want %s: %v", c.want, r)
			}
		})
	}
}

func TestCheckExitsWithOneForAWarning(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	k.Commit(t, "billing", "orders", 0)
	k.Begin(t, &kgo.Record{Topic: "orders", Timestamp: time.Now().Add(-time.Hour)})
	k.Client(t, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	k.AwaitState(t, "billing", "Stable")
	newUser(t).run("check", "-b", k.Addr, "--for", "0s").exits(1).prints("LAGTOP WARNING - billing: open transaction")
}

func TestCheckPrintsTheDocumentOfDescribe(t *testing.T) {
	t.Parallel()
	r := newUser(t).run("check", "-b", checkedCluster(t).Addr, "--for", "0s", "-o", "json").exits(2)
	g := decodeJSON[document](r).group(t, "leftover")
	if g.Health != "ok" || len(g.Findings) != 1 || g.Findings[0].Kind != "inactive" || len(g.Partitions) != 1 || *g.AgeSeconds < 72*3600 {
		t.Error(r)
	}
}

func TestForGivesRates(t *testing.T) {
	t.Parallel()
	k, u := kafkatest.Embedded(t), newUser(t)
	topic := k.Topic(t, 1)
	k.Traffic(t, topic, 100, 0)
	consumer := k.Client(t, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics(topic), kgo.AutoCommitInterval(200*time.Millisecond))
	go func() {
		for t.Context().Err() == nil {
			consumer.PollFetches(t.Context())
		}
	}()
	kafkatest.Until(t, "a commit", func() bool { return k.Committed(t, "billing", topic, 0) > 0 })

	type rates struct {
		Groups []struct {
			In  *float64 `json:"in_per_second"`
			Out *float64 `json:"out_per_second"`
		}
	}
	if g := decodeJSON[rates](u.run("groups", "-b", k.Addr, "-o", "json").exits(0)).Groups[0]; g.In != nil || g.Out != nil {
		t.Error("one look gave a rate")
	}
	near := func(rate *float64) bool { return rate != nil && *rate > 70 && *rate < 130 }
	for _, command := range [][]string{{"groups"}, {"describe", "billing"}} {
		kafkatest.Eventually(t, func() error {
			r := u.run(append(command, "-b", k.Addr, "--for", "2s", "--interval", "500ms", "-o", "json")...).exits(0)
			if g := decodeJSON[rates](r).Groups[0]; !near(g.In) || !near(g.Out) {
				return fmt.Errorf("want about 100/s: %v", r)
			}
			return nil
		})
	}
}
