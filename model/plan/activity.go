package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

const (
	// Recent is how long after a commit its author may well still be running.
	Recent = 5 * time.Minute
	// autoCommitInterval is the default time between a Java consumer's automatic commits.
	autoCommitInterval = 5 * time.Second
	// minQuiet is how long commits without members must have stopped for their author to count as gone.
	minQuiet = 2 * autoCommitInterval
	// maxNamedMembers is the most members that a refusal lists.
	maxNamedMembers = 6
)

// Activity follows whether anything is consuming as a group, over successive looks.
// Having no members does not settle that, because some consumers commit without joining.
type Activity struct {
	// Since and Last are the times of the first look and the latest.
	Since, Last time.Time
	// HadMembers means that some look found members.
	HadMembers bool
	// LastCommit is the time of a consumer's latest commit, if that is [Recent] and the cluster tells it.
	LastCommit time.Time

	members *Refusal
	empty   bool
	commits model.Commits
	// moved is when commits last changed without members, and quiet how long they must then rest.
	moved time.Time
	quiet time.Duration
}

// Observe adds a look at the group, whose commits must have been read after its members.
func (a *Activity) Observe(r *Request, g *model.Group, commits model.Commits, now time.Time) {
	if a.Since.IsZero() {
		a.Since, a.quiet = now, minQuiet
		for _, at := range r.SeenCommitting {
			a.noteCommit(at)
		}
	}
	empty := !hasMembers(g)
	switch {
	case !empty:
		a.moved = time.Time{}
	case a.HadMembers && now.Sub(a.Last) > time.Second:
		// A member may have come, committed and gone between the two looks.
	case a.empty && !maps.EqualFunc(a.commits, commits, func(a, b model.Commit) bool { return a.Offset == b.Offset }):
		a.noteCommit(now)
	}
	a.Last, a.empty, a.commits, a.members = now, empty, commits, membersInTheWay(r, g)
	a.HadMembers = a.HadMembers || !empty
}

// Expect notes a commit, or its removal, that the next look will find and that is known to be no consumer's.
func (a *Activity) Expect(p model.TopicPartition, commit model.Maybe[model.Commit]) {
	if a.commits.At(p) == commit {
		return
	}
	commits := model.Commits{} // the old map is shared with the look that it came from
	maps.Copy(commits, a.commits)
	delete(commits, p)
	if commit.Known {
		commits[p] = commit.Value
	}
	a.commits = commits
}

func (a *Activity) noteCommit(at time.Time) {
	if !a.moved.IsZero() {
		a.quiet = max(a.quiet, min(2*at.Sub(a.moved), Recent))
	}
	a.moved = at
}

// Refusal says what was consuming at the latest look, or is nil if nothing was.
func (a *Activity) Refusal() *Refusal {
	if a.empty && a.Last.Sub(a.moved) < a.quiet {
		return &Refusal{CommitsWithoutMembers, "the group has no members, but its commits are advancing: " +
			"a consumer that commits without joining, as Flink does, is running and would overwrite the change"}
	}
	return a.members
}

// Seen reports whether any look found a member, or a commit that had moved.
func (a *Activity) Seen() bool { return a.HadMembers || !a.moved.IsZero() }

// mayStillBeRunning reports a recent commit without members, where that is not yet grounds for a refusal.
func (a *Activity) mayStillBeRunning() bool {
	return a.empty && !a.LastCommit.IsZero() && a.Refusal() == nil
}

// Settled reports whether the looks so far span enough time to catch a consumer
// that commits without joining: interval, or longer just after a commit.
func (a *Activity) Settled(interval time.Duration) bool {
	const commitCycle = autoCommitInterval + time.Second
	watched := a.Last.Sub(a.Since)
	nextCommitOverdue := watched >= commitCycle || a.Last.Sub(a.LastCommit) >= commitCycle
	return a.HadMembers || watched >= interval && nextCommitOverdue
}

func hasMembers(g *model.Group) bool {
	return len(g.Members) > 0 || g.State == model.StateStable || g.State.Rebalancing()
}

func membersInTheWay(r *Request, g *model.Group) *Refusal {
	members := g.Members
	switch {
	case len(members) == 0 && hasMembers(g):
		return &Refusal{HasMembers, fmt.Sprintf("the group is %s, with members that lagtop cannot see", g.State)}
	case r.Mode == Delete && !r.DeletesGroup():
		// Kafka lets a running group lose its offsets on a topic that it no longer reads.
		members = slices.DeleteFunc(slices.Clone(members), func(m model.Member) bool {
			return !m.Unreadable && !slices.ContainsFunc(r.Topics, func(s model.Selection) bool { return reads(&m, s.Topic) })
		})
	}
	if len(members) == 0 {
		return nil
	}
	var names, static []string
	for _, m := range members {
		names = append(names, fmt.Sprintf("%s (%s)", m.Name(), m.Host))
		if m.InstanceID.Known {
			static = append(static, m.InstanceID.Value)
		}
	}
	text := fmt.Sprintf("the group has %s: %s", format.Count(len(members), "member"), format.List(names, maxNamedMembers))
	if len(static) > 0 {
		text += fmt.Sprintf(". Static members linger for their session timeout after they stop: %s", format.List(static, maxNamedMembers))
	}
	return &Refusal{HasMembers, text}
}

func reads(m *model.Member, topic string) bool {
	return slices.Contains(m.Topics, topic) ||
		slices.ContainsFunc(m.Assigned, func(p model.TopicPartition) bool { return p.Topic == topic })
}

// Supported says why a group's offsets are not ours to read or change, or is nil.
func Supported(g *model.Group) error {
	switch {
	case g.Status == model.GroupDenied:
		return fmt.Errorf("the ACLs do not let you describe group %q", g.Name)
	case g.Type == model.TypeShare:
		return fmt.Errorf("%q is a share group, which has no committed offsets; kafka-share-groups.sh changes its start offsets", g.Name)
	case g.Described() && !g.Consumes():
		return fmt.Errorf("%q is a group of protocol type %q, which has no offsets", g.Name, g.ProtocolType)
	}
	return nil
}
