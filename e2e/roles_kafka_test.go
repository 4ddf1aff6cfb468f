//go:build kafka

package e2e

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

const namedByUUID = "7f3c9a52-1be4-4d0a-9c61-08d5e2b7a4f1"

// mixedEstate is two days of services, jobs and leftovers. Records wait for all but orders-v2.
func mixedEstate() kafkatest.Past {
	const hour, minute = time.Hour, time.Minute
	past := kafkatest.Past{Span: 48 * hour, RecordEvery: 30 * time.Second, Runs: []kafkatest.Run{
		{Group: "billing", Topic: "payments", From: 47 * hour, To: 5 * hour, CommitEvery: 30 * minute},
		{Group: namedByUUID, Topic: "payments", From: 9 * hour, To: 2 * hour, CommitEvery: 10 * minute},
		{Group: "orders-v1", Topic: "orders", From: 47 * hour, To: 6 * hour, CommitEvery: 30 * minute},
		{Group: "orders-v2", Topic: "orders", From: 6*hour + 5*minute, CommitEvery: 10 * minute},
		{Group: "console-consumer-4711", ClientID: "console-consumer", Topic: "orders", From: 3 * hour, To: 3*hour - minute, CommitEvery: 5 * time.Second},
	}}
	for group, last := range map[string]time.Duration{"hourly-export": 20 * minute, "hourly-report": 4 * hour} {
		for ago := last; ago < 16*hour; ago += hour {
			past.Runs = append(past.Runs, kafkatest.Run{Group: group, Topic: "payments", From: ago + 2*minute, To: ago, CommitEvery: minute})
		}
	}
	return past
}

func TestOneLookJudgesAMixedEstateByItsPast(t *testing.T) {
	t.Parallel()
	past := mixedEstate()
	k := kafkatest.Start(t, kafkatest.Config{Ago: past.Span})
	past.Play(t, k.Cluster, k.SetAgo)
	played := time.Now()
	newUser := func(t *testing.T) *user { return newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+k.Addr) }

	t.Run("roles and verdicts", func(t *testing.T) {
		u := newUser(t)
		roles := lookAtRoles(u, k.Addr)
		roles.are(t, map[string]string{
			"billing": "service critical stopped", namedByUUID: "service critical stopped", "orders-v2": "service ok",
			"hourly-export": "batch ok", "hourly-report": "batch warning overdue",
			"orders-v1": "superseded ok inactive", "console-consumer-4711": "throwaway ok inactive",
		})
		if job, old := roles["hourly-export"], roles["orders-v1"]; !job.RoleInferred || !strings.Contains(job.RoleEvidence, "about every hour") || old.SupersededBy != "orders-v2" {
			t.Errorf("the evidence is %#v and %#v", job, old)
		}
		// By name the other would come first.
		if table := u.run("groups").exits(0).Stdout; !regexp.MustCompile(`^GROUP.*\nbilling .*\n` + namedByUUID + ` .*\nhourly-report `).MatchString(table) {
			t.Errorf("want the greatest harm first:\n%s", table)
		}
	})

	t.Run("a report rebuilds the lag that nobody watched", func(t *testing.T) {
		type point struct {
			Time time.Time
			Lag  *float64
		}
		r := newUser(t).run("report", namedByUUID, "--since", "3h", "-o", "json").exits(0)
		history := decodeJSON[struct{ Groups []struct{ History []point } }](r).Groups[0].History
		if len(history) < 180 {
			t.Fatalf("%d points in three hours", len(history))
		}
		for _, p := range history {
			// It committed every ten minutes until two hours before the past ended, a few seconds ago.
			want, slack := p.Time.Sub(played.Add(-2*time.Hour)).Seconds()/past.RecordEvery.Seconds(), 4.0
			if want < slack {
				want, slack = 10, 14
			}
			if p.Time.Before(played) && (p.Lag == nil || math.Abs(*p.Lag-want) > slack) {
				t.Fatalf("at %v want a lag of about %.0f: %s", p.Time, want, r.Stdout)
			}
		}
	})

	t.Run("a named group is expected to run on its own schedule", func(t *testing.T) {
		u := newUser(t)
		for group, code := range map[string]int{"hourly-export": 0, "hourly-report": 1, "orders-v1": 2} {
			u.run("check", group, "--for", "0s").exits(code)
		}
	})

	t.Run("the config beats the inference", func(t *testing.T) {
		u := newUser(t)
		u.writeFile(".config/lagtop/config.yaml", "groups: [{match: billing, runs_every: 1d}, {match: hourly-export, role: service}]")
		roles := lookAtRoles(u, k.Addr)
		roles.are(t, map[string]string{"billing": "batch ok", "hourly-export": "service critical stopped"})
		if roles["billing"].RoleInferred {
			t.Error("a stated role is marked as inferred")
		}
	})

	t.Run("a mute holds in every command until it is lifted", func(t *testing.T) {
		u := newUser(t)
		screen := u.open()
		screen.WaitFor("> billing", "2 critical", "1 warning", "+ 2 idle groups")
		screen.Press("m", termtest.Enter)
		screen.WaitFor("1 muted", "1 critical")
		screen.Press("q")
		screen.WaitExit()

		u.run("check", "billing", "--for", "0s").exits(0).prints("billing: muted", "muted critical, stopped", "until it changes")
		u.run("check", "billing", "--for", "0s", "--max-lag", "10").exits(2).prints("over the limit of 10")

		screen = u.open()
		screen.WaitFor("1 muted")
		screen.Press("/muted", termtest.Enter)
		screen.WaitForLine("> billing", "muted")
		screen.Press("m", termtest.Enter)
		screen.WaitFor("2 critical")
		u.run("check", "billing", "--for", "0s").exits(2)
	})
}
