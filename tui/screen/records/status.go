package records

import (
	"fmt"
	"slices"

	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// phrase is styled text in a line that may have no room for it.
type phrase struct {
	text string
	// shorter are other wordings, each shorter than the last. An empty one leaves the phrase out.
	shorter []string
	// rank orders the phrases by how much they matter, the most first.
	rank int
}

// fit shortens phrases, those that matter least first, until they fit in width.
func fit(t *theme.Theme, width int, phrases []phrase) []string {
	texts := make([]string, len(phrases))
	for i := range phrases {
		texts[i] = phrases[i].text
	}
	for layout.Width(t.Join(texts...)) > width {
		least := -1
		for i, each := range phrases {
			if len(each.shorter) > 0 && (least < 0 || each.rank >= phrases[least].rank) {
				least = i
			}
		}
		if least < 0 {
			break
		}
		texts[least], phrases[least].shorter = phrases[least].shorter[0], phrases[least].shorter[1:]
	}
	return texts
}

// optional is a phrase that is left out where there is no room.
func optional(rank int, text string) phrase { return phrase{text, []string{""}, rank} }

const (
	// titleMargin is what the rule round the title takes, with the mark of the keyboard's focus.
	titleMargin  = 6
	minNameWidth = 8
)

// Title implements [part.Pane]. The way of reading is never cut, and the group's name only as a last resort.
func (p *Pane) Title() string {
	t, s, width := p.theme, p.state, p.width-titleMargin
	way := func(groupWidth int) string {
		group := p.host.Names().Groups.Fit(s.Group, max(minNameWidth, groupWidth))
		return t.Paint(theme.Strong, [...]string{
			consumer.Browsing: "Browsing", consumer.Outside: "As group " + group + ", not joined", consumer.Member: "Member of " + group,
		}[s.Role])
	}
	phrases := []phrase{{text: way(width), shorter: []string{way(width * 2 / 3), way(width / 2), way(width / 3)}}}
	if s.Role == consumer.Member {
		phrases = append(phrases, p.membershipPhrases()...)
	}
	phrases = append(phrases, p.topicsPhrase(width-layout.Width(t.Join(phrases[0].text, " "))))
	if p.filtering() {
		where := t.Say(theme.Accent, "where "+s.Filter.Expression)
		phrases = append(phrases, phrase{where, []string{layout.Cut(t, where, width/2), layout.Cut(t, where, width/4), t.Paint(theme.Accent, "filtered")}, 1})
	}
	return t.Join(fit(t, width, phrases)...)
}

// topicsPhrase matters least in the title, since the rows name the topics too. room is what the way of reading leaves.
func (p *Pane) topicsPhrase(room int) phrase {
	const minRoom = 2 * minNameWidth
	all := p.state.Topics
	topics := phrase{text: p.theme.Text(format.List(all, 3)), rank: 3}
	if room >= minRoom {
		topics.shorter = append(topics.shorter, p.topics.FitList(names.Items(all), room))
	}
	if len(all) > 1 {
		topics.shorter = append(topics.shorter, format.Count(len(all), "topic"))
	}
	topics.shorter = append(topics.shorter, "")
	return topics
}

func (p *Pane) membershipPhrases() []phrase {
	t, m := p.theme, p.state.Membership
	switch {
	case m.Leaving:
		return []phrase{{text: t.Paint(theme.Warning, "leaving")}}
	case !m.Settled && m.Assignor == "":
		return []phrase{{text: t.Paint(theme.Warning, "joining")}}
	case !m.Settled:
		return []phrase{{text: t.Paint(theme.Warning, "rebalancing")}}
	}
	role := "follower"
	if m.Leader {
		role = "leader"
	}
	return []phrase{optional(2, t.Text(m.Assignor)), optional(1, role), optional(2, fmt.Sprint("generation ", m.Generation))}
}

// statusLine has what a crash would cost at its left, and what the list is doing at its right.
func (p *Pane) statusLine(width int) string {
	t, left := p.theme, p.commitPhrases()
	texts := fit(t, width-2, slices.Concat(left, p.listPhrases()))
	return " " + layout.Spread(t, t.Join(texts[:len(left)]...), t.Join(texts[len(left):]...), width-2)
}

func (p *Pane) commitPhrases() []phrase {
	t, s := p.theme, p.state
	muted := func(text string) string { return t.Paint(theme.Muted, text) }
	var mode string
	switch {
	case s.Role == consumer.Browsing:
		return []phrase{{muted("no group, so nothing is committed"), []string{muted("no group"), ""}, 4}}
	case s.ReadOnly != "":
		mode = muted("read-only")
	case s.Commit == consumer.Manual:
		mode = muted("manual commit")
	default:
		mode = t.Paint(theme.Warning, string(s.Commit)+" commit")
	}
	n := s.Uncommitted()
	if n == 0 {
		return []phrase{{text: mode}}
	}
	again := format.Count(n, "record") + " would be read again"
	return []phrase{{text: mode}, {muted(again + " after a crash"), []string{muted(again), muted(format.Number(n) + " uncommitted"), ""}, 4}}
}

func (p *Pane) listPhrases() (phrases []phrase) {
	t, s := p.theme, p.state
	warn := func(text string, shorter ...string) {
		for i := range shorter {
			shorter[i] = t.Paint(theme.Warning, shorter[i])
		}
		phrases = append(phrases, phrase{t.Paint(theme.Warning, text), shorter, 1})
	}
	if at := s.Membership.LeavesAt; !at.IsZero() {
		leaves := "leaves in " + format.Duration(at.Sub(p.host.Now()))
		warn(leaves+" if idle", leaves)
	}
	if s.Throttled {
		warn("throttled")
	}
	if s.OutOfOrder {
		warn("out of time order", "unordered")
	}
	if paused := p.countPartitions(func(in *consumer.Partition) bool { return in.Paused }); paused > 0 {
		warn(format.Number(paused) + " paused")
	}
	if activity := p.activity(); activity != "" {
		phrases = append(phrases, optional(2, t.Paint(theme.Info, activity)))
	}
	if e := p.selected(); e != nil && p.opened {
		return append(phrases, optional(3, p.valueSummary(e)))
	}
	if unread := p.unread(); unread != "" && !p.filtering() {
		return append(phrases, optional(3, t.Paint(theme.Muted, unread)))
	}
	return phrases
}

func (p *Pane) activity() string {
	switch {
	case p.planning:
		return "asking the cluster"
	case p.state.Search.Running:
		return "searching: " + format.Count(p.state.Search.Scanned, "record")
	case p.filtering():
		return p.filterProgress()
	case p.following:
		return "following"
	}
	return ""
}
