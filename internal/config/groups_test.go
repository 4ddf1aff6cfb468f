package config

import (
	"testing"
	"time"

	"lagtop/model/role"
)

func TestAStatedRole(t *testing.T) {
	policy := newHost(t, `groups:
  - {match: export, runs_every: 1d}
  - {match: "report-*", role: Batch}
  - {match: "report-*", runs_every: 15m}
  - {match: "*", role: service}
`).settings().Policy
	for group, want := range map[string]role.Stated{
		"export":    {Role: role.Batch, RunsEvery: 24 * time.Hour},
		"report-eu": {Role: role.Batch, RunsEvery: 15 * time.Minute},
		"billing":   {Role: role.Service},
	} {
		if got := policy.For(group).Stated; got != want {
			t.Errorf("%s is %+v, want %+v", group, got, want)
		}
	}
}

func TestAFaultInAStatedRole(t *testing.T) {
	h := newHost(t, "")
	for entry, want := range map[string]string{
		"role: cron":                    `c.yaml:2: groups.role: "cron" is not one of service, batch,`,
		"runs_every: hourly":            `groups.runs_every: "hourly" is not a length of time`,
		"run_every: 1h":                 `did you mean "runs_every"`,
		"role: service, runs_every: 1h": "runs_every is for a batch job, but the role is service",
	} {
		h.write("c.yaml", "groups:\n  - {match: a, "+entry+"}")
		h.refuses(want, "config=c.yaml")
	}
}
