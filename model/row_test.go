package model

import (
	"strings"
	"testing"
	"time"
)

func logOf(start, stable, end int64) Log {
	return Log{Start: OffsetOf(start), Stable: OffsetOf(stable), End: OffsetOf(end)}
}

func TestRow(t *testing.T) {
	at := Some[int64]
	var unknown Maybe[int64]
	now := time.Unix(1_800_000_000, 0)
	for name, c := range map[string]struct {
		row            Row
		lag, offsetLag Maybe[int64]
		status         Status
		remarks        string
	}{
		"caught up":           {Row{Committed: OffsetOf(10), Log: logOf(0, 10, 10)}, at(0), at(0), StatusOK, ""},
		"one behind":          {Row{Committed: OffsetOf(9), Log: logOf(0, 10, 10)}, at(1), at(1), StatusOK, ""},
		"at the log's start":  {Row{Committed: OffsetOf(500), Log: logOf(500, 800, 800)}, at(300), at(300), StatusOK, ""},
		"no commit":           {Row{Log: logOf(0, 3000, 3000)}, unknown, unknown, StatusNoCommit, "the log holds 3,000"},
		"no commit, no log":   {Row{Log: logOf(40, 40, 40)}, at(0), unknown, StatusNoCommit, ""},
		"deleted unread":      {Row{Committed: OffsetOf(100), Log: logOf(500, 800, 800)}, at(300), at(700), StatusDataLost, "400 deleted unread"},
		"past the end":        {Row{Committed: OffsetOf(9000), Log: logOf(0, 1000, 1000)}, unknown, at(-8000), StatusPastEnd, "8,000 beyond the end"},
		"open transaction":    {Row{Committed: OffsetOf(200), Log: logOf(0, 200, 1600)}, at(1400), at(1400), StatusOK, "held by an open transaction"},
		"no leader":           {Row{Committed: OffsetOf(5), Log: Log{Fault: StatusNoLeader}}, unknown, unknown, StatusNoLeader, ""},
		"share group":         {Row{Shared: true, ShareLag: OffsetOf(3), Committed: OffsetOf(2), Log: logOf(0, 10, 10)}, at(3), unknown, StatusOK, ""},
		"share lag not given": {Row{Shared: true, Committed: OffsetOf(2), Log: logOf(0, 10, 10)}, unknown, unknown, StatusOK, ""},
		"only a marker left": {
			Row{Committed: OffsetOf(1), Log: logOf(0, 2, 2), Head: Head{NothingToRead: true}},
			at(0), at(1), StatusOK, "only transaction markers or aborted records remain",
		},
		"stale leftover": {
			Row{Committed: OffsetOf(1), Log: logOf(0, 2, 2), Unsubscribed: true, Stale: true, ReadAt: TimestampOf(now.Add(-12 * time.Second))},
			at(1), at(1), StatusOK, "as of 12s ago; not subscribed",
		},
	} {
		r := &c.row
		if remarks := strings.Join(r.Remarks(now), "; "); r.Lag() != c.lag || r.OffsetLag() != c.offsetLag || r.Status() != c.status || remarks != c.remarks {
			t.Errorf("%s: lag %v, offset lag %v, status %s, remarks %q", name, r.Lag(), r.OffsetLag(), r.Status(), remarks)
		}
	}
}

func TestTotal(t *testing.T) {
	behind := Row{Committed: OffsetOf(3), Log: logOf(0, 10, 10)}
	unread := Row{Log: Log{Fault: StatusUnreachable}}
	leftover, stale := unread, behind
	leftover.Unsubscribed, stale.Stale = true, true
	for name, c := range map[string]struct {
		group Group
		want  Total
	}{
		"no rows":              {Group{Status: GroupOK}, Total{}},
		"complete":             {Group{Status: GroupOK, Rows: []Row{behind, behind}}, Total{Lag: Some[int64](14)}},
		"one unread":           {Group{Status: GroupOK, Rows: []Row{behind, unread}}, Total{Some[int64](7), true}},
		"all unread":           {Group{Status: GroupOK, Rows: []Row{unread}}, Total{Partial: true}},
		"leftovers stay apart": {Group{Status: GroupOK, Rows: []Row{behind, leftover}}, Total{Lag: Some[int64](7)}},
		"stale":                {Group{Status: GroupOK, Rows: []Row{stale}}, Total{Some[int64](7), true}},
		"hidden members":       {Group{Status: GroupOK, MembersHidden: true, Rows: []Row{behind}}, Total{Some[int64](7), true}},
		"denied":               {Group{Status: GroupDenied}, Total{Partial: true}},
	} {
		if got := c.group.Total(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
