package e2e

import (
	"strconv"
	"testing"
)

// document is the JSON of groups, describe and check, declared apart from the product's types because it is a contract.
type document struct {
	Problems []struct{ Message string }
	Groups   []groupDoc
}

type groupDoc struct {
	Group, Type, State, Assignor, Health string
	ProtocolType                         string `json:"protocol_type"`
	Coordinator                          *int32
	Lag                                  *int64
	LagPartial                           bool     `json:"lag_partial"`
	AgeSeconds                           *float64 `json:"age_seconds"`
	Findings                             []struct{ Kind, Severity, Summary, Advice, Cause string }
	Members                              []memberDoc
	Partitions                           []partitionDoc
}

type memberDoc struct {
	MemberID   string `json:"member_id"`
	ClientID   string `json:"client_id"`
	InstanceID string `json:"instance_id"`
	Host       string
	Partitions []struct {
		Topic     string
		Partition int32
	}
}

type partitionDoc struct {
	Topic, Status                      string
	Partition                          int32
	MemberID                           string `json:"member_id"`
	Committed, Start, Stable, End, Lag *int64
	OffsetLag                          *int64   `json:"offset_lag"`
	AgeSeconds                         *float64 `json:"age_seconds"`
}

// group is the named group, which must be there.
func (d document) group(t testing.TB, name string) groupDoc {
	t.Helper()
	for _, g := range d.Groups {
		if g.Group == name {
			return g
		}
	}
	t.Fatalf("no group %q among %d; problems: %v", name, len(d.Groups), d.Problems)
	return groupDoc{}
}

// describe is what `lagtop describe` says of one group. The command must succeed.
func (u *user) describe(addr, group string, flags ...string) groupDoc {
	u.t.Helper()
	args := append(append([]string{"describe", "-b", addr, "-o", "json"}, flags...), "--", group)
	return decodeJSON[document](u.run(args...).exits(0)).group(u.t, group)
}

func numberOrDash(n *int64) string {
	if n == nil {
		return "-"
	}
	return strconv.FormatInt(*n, 10)
}
