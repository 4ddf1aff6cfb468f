// Package consumer is the plain data between a consumer session and the pane that shows it.
//
// The session publishes an immutable [State], whose records are the [Entry]s of
// a [Buffer]. The pane answers with a [View], which says where the user is, so
// that the session reads just far enough ahead.
package consumer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// Role is the way in which a session reads.
type Role uint8

const (
	// Browsing reads partitions with no group, and changes nothing.
	Browsing Role = iota
	// Outside reads from a group's commits without joining it.
	Outside
	// Member reads what the group assigns.
	Member
)

// CommitMode says when a session commits without being asked.
type CommitMode string

// The modes, by their names on the command line.
const (
	Manual CommitMode = "manual" // never
	Sync   CommitMode = "sync"   // after each batch, which the next waits for
	Async  CommitMode = "async"  // after each batch, once, without waiting
	Auto   CommitMode = "auto"   // at an interval
)

// Automatic reports whether the mode commits by itself. The zero mode does not.
func (m CommitMode) Automatic() bool { return m != "" && m != Manual }

// State is a session at one moment.
type State struct {
	Role   Role
	Group  string
	Topics []string
	// Membership is set for a Member.
	Membership Membership
	// Others are the group's members besides this session.
	Others []model.Member
	Commit CommitMode
	// ReadOnly, if set, is why nothing can be joined or committed.
	ReadOnly string
	// Trouble is a failure that is being retried.
	Trouble string
	// Throttled means that a broker has lately held lagtop back, under a client quota.
	Throttled bool

	Partitions []Partition // sorted
	Entries    []*Entry
	// Loads counts the times that Entries began anew, and Prepends the answers to a call for earlier records.
	Loads, Prepends int
	// Markers means that Entries include markers and aborted records.
	Markers bool
	// OutOfOrder means that the merge by time had to go on without some partition, whose records came later.
	OutOfOrder bool
	Search     Search
	Filter     FilterProgress
	Notes      []Note // oldest first
}

// Membership is a member's place in its group.
type Membership struct {
	// Settled is false during a rebalance.
	Settled, Leader, Leaving bool
	Generation               int32
	Assignor                 string
	// LeavesAt is set beside an application's members: it is when lagtop leaves if no key is pressed.
	LeavesAt time.Time
}

// Partition is where a session stands in one partition.
type Partition struct {
	model.TopicPartition
	// Position is the offset after the records that were taken into the buffer.
	ledger.Positions
	model.Log
	// Limit is the offset at which the records run out for now.
	Limit  model.Offset
	Paused bool
	// Problem says why the partition cannot be read.
	Problem string
	// Slow means that the list no longer waits for its leader.
	Slow bool
}

// CaughtUp reports whether every record that can be read is in the buffer, or was.
func (p *Partition) CaughtUp() bool {
	return p.Position.Known && p.Limit.Known() && p.Position.Value >= p.Limit.Value()
}

// Partition returns nil for one that the session has never read.
func (s *State) Partition(p model.TopicPartition) *Partition {
	i, found := slices.BinarySearchFunc(s.Partitions, p, func(in Partition, p model.TopicPartition) int { return in.Compare(p) })
	if !found {
		return nil
	}
	return &s.Partitions[i]
}

// TopicNames are those of the partitions, sorted.
func (s *State) TopicNames() (names []string) {
	for i := range s.Partitions {
		if topic := s.Partitions[i].Topic; i == 0 || topic != s.Partitions[i-1].Topic {
			names = append(names, topic)
		}
	}
	return names
}

// Uncommitted counts the records that were delivered, and would be read again after a crash now.
func (s *State) Uncommitted() (n int64) {
	for i := range s.Partitions {
		if s.Partitions[i].Owned {
			n += s.Partitions[i].Uncommitted
		}
	}
	return n
}

// Query is text to search for.
type Query struct {
	Text string
	// From is the Seq of the first entry to look at.
	From int64
	Up   bool
	// Hex means that records are being shown in hex.
	Hex bool
}

// Search is the course of the latest search.
type Search struct {
	// Text is the latest that was searched for. A search for an odd one out leaves it as it is.
	Text string
	// Running is true until it ends, and Scanned counts the records so far.
	Running bool
	Scanned int64
	// Hits counts the searches that found something, and Found is the Seq of the latest find.
	Hits  int
	Found int64
}

// FilterProgress is the course of a filter.
type FilterProgress struct {
	// Expression is empty if there is no filter.
	Expression       string
	Scanned, Matched int64
	// Scanning means that the list has room for more matches, and Erred that jq gave an error on some record.
	Scanning, Erred bool
}

// Severity is how much a note matters.
type Severity uint8

// The severities of a note.
const (
	Info Severity = iota
	Success
	Warning
	Failure
)

// Note is something that happened, as a sentence of raw text.
type Note struct {
	Time     time.Time
	Severity Severity
	Text     string
}

// View is where the user is.
type View struct {
	// Loads is the state's that First and Cursor refer to.
	Loads int
	// First and Cursor are the Seq of the top row and of the selected one.
	First, Cursor int64
	// Rows is how many fit on the screen.
	Rows int
	// Following asks for every record as soon as it can be had.
	Following bool
}

// CommitPlan is a commit that waits for the user's consent.
type CommitPlan struct {
	Group string
	ledger.Proposal
	// Warnings are sentences about what the user may not expect.
	Warnings []string
}

// JoinPlan is a join that waits for the user's consent.
type JoinPlan struct {
	Group string
	// Subscription describes the topics, and Assignors are in order of preference.
	Subscription string
	Assignors    []string
	// Members are in the group now, and Applications counts those that are not lagtops.
	Members      []model.Member
	Applications int
	// IdleLimit is how long lagtop stays beside an application with no key pressed.
	IdleLimit time.Duration
	Warnings  []string
}

// ListMembers names members for a sentence: "api-7 (10.0.4.2) and 2 more".
func ListMembers(members []model.Member, limit int) string {
	names := make([]string, len(members))
	for i := range members {
		names[i] = fmt.Sprintf("%s (%s)", members[i].Name(), strings.TrimPrefix(members[i].Host, "/"))
	}
	return format.List(names, limit)
}
