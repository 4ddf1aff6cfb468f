package postmortem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/internal/report/markdown"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

const maxMemberRows = 8

type table struct {
	columns []markdown.Column
	rows    [][]string
	// note follows the table.
	note string
}

func (t table) write(doc *markdown.Writer) {
	if len(t.rows) > 0 {
		doc.Table(t.columns, t.rows)
	}
	if t.note != "" {
		doc.Paragraph(markdown.Text(t.note))
	}
}

// concerned are the partitions with the most lag, but for those with less than a twentieth of the worst one's.
func concerned(s *incident.Sample) []incident.Reading {
	return slices.DeleteFunc(slices.Clone(s.Worst), func(r incident.Reading) bool { return r.Lag.Value < s.Worst[0].Lag.Value/20 })
}

func (a *account) partitions() (t table) {
	if a.episode == nil {
		return t
	}
	peak := a.episode.Peak
	t.columns = []markdown.Column{
		{Title: "Partition"}, {Title: "Lag at the peak", Right: true}, {Title: "Delay then", Right: true},
		{Title: "Owner at the start"}, {Title: "Lag at " + a.clock(a.To), Right: true},
	}
	rest := peak.Lag.Value
	for _, r := range concerned(peak) {
		now := unknown
		if row := a.g.Row(r.TopicPartition); row != nil && row.Lag().Known {
			now = format.Number(row.Lag().Value)
		}
		rest -= r.Lag.Value
		t.rows = append(t.rows, []string{r.String(), format.Number(r.Lag.Value), delayOf(r.Delay), a.ownerAtStart(r.TopicPartition), now})
	}
	if more := peak.Behind - len(t.rows); more > 0 {
		t.note = fmt.Sprintf("At the peak, %s had %s waiting.", format.Count(more, "other partition"), format.Count(rest, "record"))
	}
	return t
}

func (a *account) ownerAtStart(p model.TopicPartition) string {
	roster := a.rosterAt(a.episode.First().Time)
	if roster == nil {
		return unknown
	}
	for i := range roster.Members {
		if slices.Contains(roster.Members[i].Assigned, p) {
			return roster.Members[i].Name()
		}
	}
	return "nobody"
}

// rosterAt is nil unless the timeline reaches back to that time.
func (a *account) rosterAt(at time.Time) *rebalance.Roster {
	if at.Before(a.judgedSince) && (!a.completeSince.Known || at.Before(a.completeSince.Value)) {
		return nil
	}
	for _, e := range a.events {
		if e.After != nil && e.Time.After(at) {
			return e.Before
		}
	}
	return a.g.History.Roster
}

// client is the members of one name on one host.
type client struct {
	name, host   string
	left, joined []time.Time
	owns         []model.TopicPartition
	present      bool
	// timeouts counts the times that it likely left by one.
	timeouts int
}

// memberChanges are the events around the episode. Without one they are all, but for deploys, which then did no harm.
func (a *account) memberChanges() []*rebalance.Event {
	if a.episode == nil {
		return a.between(a.From, a.To, rebalance.KindRebalance, rebalance.KindStaticRestart)
	}
	from, to := a.episode.First().Time.Add(-maxLead), a.episode.Last().Time
	return slices.DeleteFunc(slices.Clone(a.events), func(e *rebalance.Event) bool { return e.Time.Before(from) || e.Time.After(to) })
}

// members are those that came or went, and the worst partitions' owners.
func (a *account) members() (t table) {
	clients := map[[2]string]*client{}
	of := func(m *model.Member) *client {
		key := [2]string{m.Name(), m.Host}
		if clients[key] == nil {
			clients[key] = &client{name: m.Name(), host: m.Host}
		}
		return clients[key]
	}
	for _, e := range a.memberChanges() {
		for _, m := range slices.Concat(e.Left, e.Restarted) {
			c := of(&m.Member)
			c.left = append(c.left, e.Time)
			if e.TimedOut() {
				c.timeouts++
			}
		}
		for _, m := range slices.Concat(e.Joined, e.Restarted) {
			c := of(&m.Member)
			c.joined = append(c.joined, e.Time)
		}
	}
	for i := range a.g.Members {
		if m := &a.g.Members[i]; clients[[2]string{m.Name(), m.Host}] != nil || a.ownsOneOfTheWorst(m) {
			c := of(m)
			c.present, c.owns = true, append(c.owns, m.Assigned...)
		}
	}
	sorted := slices.SortedFunc(maps.Values(clients), func(x, y *client) int {
		return cmp.Or(len(y.left)-len(x.left), strings.Compare(x.name, y.name), strings.Compare(x.host, y.host))
	})
	t.columns = []markdown.Column{{Title: "Member"}, {Title: "Host"}, {Title: "Left"}, {Title: "Joined"}, {Title: "Owns at " + a.clock(a.To)}}
	for _, c := range sorted[:min(len(sorted), maxMemberRows)] {
		left := a.times(c.left)
		if c.timeouts > 0 {
			left += " (likely timed out)"
		}
		t.rows = append(t.rows, []string{c.name, c.host, left, a.times(c.joined), c.ownsText()})
	}
	if more := len(sorted) - len(t.rows); more > 0 {
		t.note = "The table leaves out " + format.Count(more, "more member") + "."
	}
	return t
}

func (a *account) ownsOneOfTheWorst(m *model.Member) bool {
	if a.episode == nil {
		return false
	}
	for _, r := range concerned(a.episode.Peak) {
		if slices.Contains(m.Assigned, r.TopicPartition) {
			return true
		}
	}
	return false
}

func (a *account) times(times []time.Time) string {
	switch len(times) {
	case 0:
		return "-"
	case 1:
		return a.clock(times[0])
	}
	return fmt.Sprintf("%d times from %s", len(times), a.clock(times[0]))
}

func (c *client) ownsText() string {
	const longest = 32
	slices.SortFunc(c.owns, model.TopicPartition.Compare)
	switch list := model.FormatPartitions(c.owns); {
	case !c.present:
		return "gone"
	case len(list) > longest && len(c.owns) > 1:
		return format.Count(len(c.owns), "partition")
	default:
		return cmp.Or(list, "nothing")
	}
}
