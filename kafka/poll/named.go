package poll

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/model"
)

// NamedFirst reads the whole cluster without making the named groups wait for it. While a whole refresh
// takes longer than slowAfter, as on a slow link, it goes on in the background: each snapshot then has
// the named groups read anew, and the others as last read, marked stale. Its reads must not overlap.
type NamedFirst struct {
	whole, named *Poller
	slowAfter    time.Duration

	// running delivers the whole refresh that is under way; nil for none.
	running chan wholeRefresh
	// lastWhole is the last that finished. If it failed, its snapshot is that of the last that did not.
	lastWhole wholeRefresh
	// last is the snapshot that Read returned last.
	last *model.Snapshot
}

type wholeRefresh struct {
	snapshot *model.Snapshot
	err      error
	took     time.Duration
}

// NewNamedFirst takes over a poller's reads. Closing the poller closes it too.
func NewNamedFirst(p *Poller, slowAfter time.Duration) *NamedFirst {
	named := &Poller{admin: p.admin, grace: p.grace, scope: p.scope, memory: newMemory("")}
	return &NamedFirst{whole: p, named: named, slowAfter: slowAfter}
}

// firstWholeWait is how long the first snapshot waits for the rest of the cluster, so that a small one appears at once.
const firstWholeWait = 250 * time.Millisecond

// Read is [Poller.Read].
func (n *NamedFirst) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	snapshot, err := n.read(ctx, focus)
	if err == nil {
		n.last = snapshot
	}
	return snapshot, err
}

func (n *NamedFirst) read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	if focus.Only {
		return n.named.Read(ctx, focus)
	}
	hasNamed := len(focus.Named) > 0
	if n.last == nil && hasNamed {
		return n.readFirst(ctx, focus)
	}
	if n.running != nil {
		// That refresh began before the last snapshot, so it cannot be the next. It only updates the other groups.
		if hasNamed && len(n.running) == 0 {
			return n.readNamedWithOthers(ctx, focus)
		}
		if whole := n.awaitWhole(ctx, nil); whole == nil || !hasNamed && n.isSlow() {
			return n.readNamedWithOthers(ctx, focus)
		}
	}
	n.startWhole(focus)
	if hasNamed && n.isSlow() {
		return n.readNamedWithOthers(ctx, focus)
	}
	var timeout <-chan time.Time
	if hasNamed {
		timeout = time.After(n.slowAfter)
	}
	if whole := n.awaitWhole(ctx, timeout); whole != nil {
		return whole.snapshot, whole.err
	}
	return n.readNamedWithOthers(ctx, focus)
}

func (n *NamedFirst) isSlow() bool { return n.lastWhole.took > n.slowAfter }

// readFirst gives the named groups the link to themselves.
func (n *NamedFirst) readFirst(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	named, err := n.readNamedWithOthers(ctx, focus)
	if err != nil {
		return nil, err
	}
	n.startWhole(focus)
	if whole := n.awaitWhole(ctx, time.After(firstWholeWait)); whole != nil && whole.err == nil {
		return whole.snapshot, nil
	}
	return named, nil
}

// awaitWhole returns nil if the timeout, which may be nil, or the end of ctx comes first.
func (n *NamedFirst) awaitWhole(ctx context.Context, timeout <-chan time.Time) *wholeRefresh {
	select {
	case whole := <-n.running:
		n.running = nil
		n.lastWhole = wholeRefresh{cmp.Or(whole.snapshot, n.lastWhole.snapshot), whole.err, whole.took}
		return &whole
	case <-timeout:
	case <-ctx.Done():
	}
	return nil
}

func (n *NamedFirst) startWhole(focus model.Focus) {
	done := make(chan wholeRefresh, 1)
	n.running = done
	go func() {
		defer rescue.Terminal()
		began := time.Now()
		snapshot, err := n.whole.Read(n.whole.scope, focus)
		done <- wholeRefresh{snapshot, err, time.Since(began)}
	}()
}

func (n *NamedFirst) readNamedWithOthers(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	if n.last != nil {
		n.named.previous = n.last // which a whole refresh may have made
	}
	named, err := n.named.Read(ctx, model.Focus{Named: focus.Named, Only: true})
	if err != nil {
		return nil, err
	}
	return n.withOthers(named), nil
}

// withOthers returns a copy of a snapshot of the named groups, with the latest that is known of every other.
func (n *NamedFirst) withOthers(named *model.Snapshot) *model.Snapshot {
	merged := *named
	merged.Groups, merged.Problems = slices.Clone(named.Groups), slices.Clone(named.Problems)
	problem := "the other groups are still being read"
	if others := n.lastWhole.snapshot; others != nil && others.ClusterID == named.ClusterID {
		// A topic that a named group has lost must not come back from the older list.
		asked := topicsOf(named, named.GroupNames())
		merged.Topics = mergeTopics(named.Topics, slices.DeleteFunc(slices.Clone(others.Topics), func(t model.Topic) bool { return asked[t.Name] }))
		for i := range others.Groups {
			if group := &others.Groups[i]; named.Group(group.Name) == nil {
				merged.Groups = append(merged.Groups, n.lastKnown(group))
			}
		}
		slices.SortFunc(merged.Groups, func(a, b model.Group) int { return strings.Compare(a.Name, b.Name) })
		problem = "reading the whole cluster is slow, so only a group that is open is up to date"
	}
	if n.lastWhole.err != nil {
		problem = "the other groups could not be read: " + n.lastWhole.err.Error()
	}
	merged.Problems = append(merged.Problems, model.Problem{Message: problem})
	return &merged
}

// lastKnown is a group of the last whole refresh, or a later reading from when it was named.
func (n *NamedFirst) lastKnown(group *model.Group) model.Group {
	if n.last != nil {
		if shown := n.last.Group(group.Name); shown != nil && shown.ReadAt.After(group.ReadAt) {
			group = shown
		}
	}
	if !group.Described() {
		return *group
	}
	return staleCopy(group)
}
