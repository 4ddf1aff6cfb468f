package rebuild

import (
	"slices"
	"time"

	"lagtop/model"
)

const (
	// watchedSpan is how much of what it has watched the monitor keeps. A longer chart needs its past rebuilt anew in time.
	watchedSpan = time.Hour
	// maxPassTime is how long a pass in the background reads before it hands over what it has.
	maxPassTime = time.Minute
	// A past that is in doubt is rebuilt at most maxRetries times, and after a failure no sooner than retryFailed.
	maxRetries  = 3
	retryFailed = 30 * time.Second
	// selectedShare is the part of the budget for a group that the cursor is on, but that has not been opened.
	selectedShare = 4
	// maxBudgetShares is the most parts into which the groups of one command divide the budget.
	maxBudgetShares = 32
)

// Options say how much to read for each group, and whether to wait for it.
type Options struct {
	// Since is how far before the snapshot the past should begin.
	Since time.Duration
	// Budget is the bytes of the offsets topic, and LookUps the number of partitions times the number of points.
	Budget  int64
	LookUps int
	// Wait is how long the first snapshot may wait for the groups that Wants accepts.
	// If it is zero, the focus says which groups, and OnPass is called on any goroutine when more is known.
	Wait   time.Duration
	Wants  func(g *model.Group, now time.Time) bool
	OnPass func()
}

// ForWatch is for a source that refreshes on time.
func ForWatch(since time.Duration, onPass func()) Options {
	return Options{Since: since, Budget: 128 << 20, LookUps: 30_000, OnPass: onPass}
}

// ForReport is for a command that is about the past of the groups that chosen accepts.
func ForReport(since, wait time.Duration, chosen func(group string) bool) Options {
	wants := func(g *model.Group, _ time.Time) bool { return chosen(g.Name) }
	return Options{Since: since, Budget: 512 << 20, LookUps: 400_000, Wait: wait, Wants: wants}
}

// ForFindings is for a command that only says since when the named groups have been behind.
func ForFindings(since time.Duration, named []string) Options {
	const minBacklogAge = 30 * time.Second
	wants := func(g *model.Group, now time.Time) bool {
		isBehind := func(r model.Row) bool { return r.Age(now).Value >= minBacklogAge }
		return slices.Contains(named, g.Name) && len(g.Members) > 0 && slices.ContainsFunc(g.Rows, isBehind)
	}
	return Options{Since: since, Budget: 32 << 20, LookUps: 10_000, Wait: time.Second, Wants: wants}
}

// request is what a job is asked for.
type request struct {
	group string
	// rows are the group's as of at.
	rows    []model.Row
	at      time.Time
	span    time.Duration
	budget  int64
	lookUps int
	// checksTimestamps means that records have come to a log that seemed to be quiet.
	checksTimestamps bool
}

func (o *Options) request(snapshot *model.Snapshot, group string, focus model.Focus) request {
	r := request{group: group, rows: rowsOf(snapshot.Group(group)), at: snapshot.Time.Round(0), span: o.Since, budget: o.Budget, lookUps: o.LookUps}
	if group == focus.Charted {
		r.span = max(r.span, focus.Span)
	}
	if !slices.Contains(focus.Named, group) {
		r.budget /= selectedShare
	}
	return r
}

// rowsOf copies the rows that count towards the group's lag, and whose commits the offsets topic holds.
func rowsOf(g *model.Group) []model.Row {
	return slices.DeleteFunc(slices.Clone(g.Rows), func(r model.Row) bool {
		hasOwnCommit := r.Committed.Known() && !r.Shared && !r.Unsubscribed
		return !hasOwnCommit || r.Fault == model.StatusTopicMissing || r.Fault == model.StatusDenied
	})
}
