package role

import (
	"slices"
	"testing"
	"time"

	"lagtop/model"
)

var now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

const minute, hour = time.Minute, time.Hour

// life is a group of topic orders, and what was recorded of it.
type life struct {
	model.Group
	model.ActivityRecorder
}

// seen is a group that existed before anything was recorded.
func seen(name string) *life {
	rows := []model.Row{{TopicPartition: model.TopicPartition{Topic: "orders"}}}
	return &life{Group: model.Group{Name: name, Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: "consumer", Rows: rows}}
}

func created(name string) *life {
	l := seen(name)
	l.Created()
	return l
}

// commits moves an offset every 5 s between two times ago.
func (l *life) commits(from, to time.Duration) *life {
	for ago := from; ago >= to; ago -= 5 * time.Second {
		l.Commit(now.Add(-ago), true)
	}
	return l
}

// ran has a member consume between two times ago. It is still there if the second is zero.
func (l *life) ran(from, to time.Duration) *life { return l.ranAs("app", from, to) }

func (l *life) ranAs(client string, from, to time.Duration) *life {
	l.HasMembers(now.Add(-from), client)
	l.commits(from, to)
	if to == 0 {
		l.Members = []model.Member{{ClientID: client}}
	} else {
		l.LastMemberLeft(now.Add(-to))
	}
	return l
}

func (l *life) ranHourly(runs int, last time.Duration) *life {
	for ago := last + time.Duration(runs-1)*hour; ago >= last; ago -= hour {
		l.ran(ago+minute, ago)
	}
	return l
}

func (l *life) neverJoined() *life {
	l.ProtocolType = ""
	return l
}

func (l *life) silentSince(ago time.Duration) *life {
	l.Resume(now.Add(-ago))
	return l
}

// infer returns the role of the first group, beside the others.
func infer(change func(*Group), lives ...*life) Inference {
	var families Families
	var siblings []*Sibling
	for _, l := range lives {
		activity := l.Activity()
		siblings = append(siblings, families.Observe(&l.Group, ParseName(l.Name), &activity, nil))
	}
	families.Update(slices.Values(siblings))
	activity, name := lives[0].Activity(), ParseName(lives[0].Name)
	g := Group{Group: &lives[0].Group, Now: now, Activity: &activity, Name: name, Siblings: families.Of(name), Snapshot: &model.Snapshot{}}
	if change != nil {
		change(&g)
	}
	return Infer(&g)
}

func TestInfer(t *testing.T) {
	const uuid = "3f2b8c1e-7a44-4d0b-9c55-0e6f1a2b3c4d"
	for _, c := range []struct {
		what   string
		lives  []*life
		change func(*Group)
		role   Role
		reason string
	}{
		{"down for hours", []*life{seen("billing").ran(9*hour, 6*hour)}, nil, Service, "it was seen to consume steadily for 3h"},
		{"named by a UUID", []*life{created(uuid).ran(3*hour, hour)}, nil, Service, ""},
		{"without members", []*life{seen("fraud").neverJoined().commits(hour, 0)}, nil, Service, "it was seen to commit steadily for 60m, without members"},
		{"one outage", []*life{seen("billing").ran(9*hour, 6*hour).ran(10*minute, 5*minute)}, nil, Service, ""},
		{"reset after it stopped", []*life{seen("billing").ran(9*hour, 6*hour).commits(hour, hour)}, nil, Service, ""},
		{"new, and failed soon", []*life{created("billing").ran(3*minute, 2*minute)}, nil, Service, ""},
		{"hourly", []*life{seen("report").ranHourly(4, 20*minute)}, nil, Batch, "it runs about every hour, last 20m ago"},
		{"a job that became a service", []*life{seen("report").ranHourly(4, 5*hour).ran(4*hour, 0)}, nil, Service, ""},
		{"two short runs", []*life{seen("report").ranHourly(2, 20*minute)}, nil, "", "it was seen to run 2 times, for 2m, which is too little to tell"},
		{"a short run after silence", []*life{seen("report").silentSince(10*minute).ran(7*minute, 2*minute)}, nil, "", ""},
		{"console consumer", []*life{created("console-consumer-4711").ran(3*hour, 160*minute)}, nil, Throwaway, ""},
		{"a UUID with one short life", []*life{created(uuid).ran(5*minute, 4*minute)}, nil, Throwaway, ""},
		{"kcat", []*life{created("peek").ranAs("kcat", 5*minute, 4*minute)}, nil, Throwaway, "its client is a command-line tool, and was seen to run once, for 60s"},
		{
			"taken over", []*life{seen("search").ran(9*hour, 2*hour), created("search-v2").ran(125*minute, 0)}, nil,
			Superseded, "it ended 2h ago, and search-v2 has taken over its topics",
		},
		{"taken over just after we first looked", []*life{seen("search").ran(10*minute, minute), created("search-v2").ran(8*minute, 0)}, nil, Superseded, ""},
		{"restored just before its twin", []*life{created("worker-1").neverJoined().commits(2*minute, 2*minute), created("worker-2").neverJoined().commits(minute, minute)}, nil, "", ""},
		{"down beside its twin", []*life{seen("worker-1").ran(9*hour, 2*hour), seen("worker-2").ran(9*hour, 0)}, nil, Service, ""},
		{"down beside a later version", []*life{created("search").ran(9*hour, 2*hour), created("search-v2").ran(8*hour, 0)}, nil, Service, ""},
		{
			"mirrored", []*life{seen("payments").neverJoined().commits(hour, 0)}, func(g *Group) { g.MirroredFrom = model.Some("primary") },
			Standby, "it has never had a member, and MirrorMaker copies its commits from primary",
		},
		{"a sink", []*life{seen("connect-s3").ranAs("connector-consumer-s3-0", hour, 0)}, nil, Connector, "its clients are tasks of the Connect sink s3"},
		{"only named like a sink", []*life{seen("connect-four").ran(hour, 0)}, nil, Service, ""},
		{"no evidence", []*life{seen("billing")}, nil, "", "it has not been seen to run"},
		{
			"stated", []*life{seen("billing").ran(9*hour, 6*hour)}, func(g *Group) { g.Stated.RunsEvery = 24 * hour },
			Batch, "the configuration says so: it runs about every day, last 6h ago",
		},
	} {
		t.Run(c.what, func(t *testing.T) {
			got := infer(c.change, c.lives...)
			if got.Role != c.role || c.reason != "" && got.Reason() != c.reason {
				t.Errorf("%q, because %s; want %q, because %s", got.Role, got.Reason(), c.role, c.reason)
			}
		})
	}
}

func TestOneMissedRunIsNotPartOfTheSchedule(t *testing.T) {
	got := infer(nil, seen("report").ranHourly(4, 10*hour).ranHourly(4, minute)).Schedule.Value
	if got != (Schedule{Every: hour, LongestGap: 59 * minute}) || got.OverdueAfter() != 118*minute {
		t.Errorf("%+v, overdue after %s", got, got.OverdueAfter())
	}
}
