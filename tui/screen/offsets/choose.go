package offsets

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lagtop/internal/config/home"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/prompt"
)

// scopes are the parts of a group that a change can be narrowed to, the first being all of it.
type scopes struct {
	offered [][]model.Selection
	at      int
}

// newScopes offers what the cursor is on before the other topics that all the groups have.
func newScopes(groups []*model.Group, cursor part.Selection, partitions bool) *scopes {
	s := &scopes{offered: [][]model.Selection{nil}}
	if partition, known := cursor.Partition.Get(); known && partitions {
		s.offered = append(s.offered, []model.Selection{{Topic: cursor.Topic, Partitions: []int32{partition}}})
	}
	topics := slices.DeleteFunc(slices.Clone(groups[0].Topics()), func(topic string) bool {
		return slices.ContainsFunc(groups, func(g *model.Group) bool { return !slices.Contains(g.Topics(), topic) })
	})
	if i := slices.Index(topics, cursor.Topic); i > 0 {
		topics = slices.Concat(topics[i:], topics[:i])
	}
	for _, topic := range topics {
		s.offered = append(s.offered, []model.Selection{{Topic: topic}})
	}
	return s
}

func (s *scopes) chosen() []model.Selection { return s.offered[s.at] }
func (s *scopes) next()                     { s.at = (s.at + 1) % len(s.offered) }

func namesOf(groups []*model.Group) (names []string) {
	for _, g := range groups {
		names = append(names, g.Name)
	}
	return names
}

// Reset asks which partitions and where to.
func (cs *Changes) Reset(host part.Host, groups []*model.Group, cursor part.Selection) {
	d := &draft{changes: cs, host: host, groups: namesOf(groups)}
	d.askTarget(newScopes(groups, cursor, true))
}

func (d *draft) askTarget(scopes *scopes) {
	t := d.host.Theme()
	to := func(mode plan.Mode, then func()) func() {
		return func() {
			d.request.Mode, d.request.Topics = mode, scopes.chosen()
			then()
		}
	}
	menu := &dialog{
		title: "Reset " + plan.Subject(d.groups),
		body: func(width int) []string {
			scope := "all that " + format.Agree(len(d.groups), "the group", "each group") + " has committed"
			if chosen := scopes.chosen(); chosen != nil {
				scope = plan.FormatSelections(chosen)
			}
			return []string{layout.Cut(t, "Partitions: "+t.Say(theme.Strong, scope), width)}
		},
		choices: []choice{
			{"t", "a time", "15m ago, 03:12 or a date", to(plan.ToTime, d.askTime)},
			{"e", "earliest", "read all that the log still has", to(plan.ToEarliest, d.preview)},
			{"l", "latest", "skip the whole backlog", to(plan.ToLatest, d.preview)},
			{"o", "an offset", "the same on each partition", to(plan.ToOffset, func() { d.askNumber("Offset", "The next offset to read.") })},
			{"s", "shift", "forward or back from the commit", to(plan.ShiftBy, func() { d.askNumber("Shift by", "A negative number goes back.") })},
			{"g", "another group", "to where that group is", to(plan.ToGroup, d.askGroup)},
			{"f", "a file", "that of lagtop export, or of another tool", to(plan.FromFile, d.askFile)},
			{"c", "current", "the commit, or the end where there is none", to(plan.ToCurrent, d.preview)},
		},
	}
	menu.keys = func() []action.Binding {
		return []action.Binding{
			action.Local("tab", "other partitions", scopes.next),
			action.Local("p", "type partitions", menu.closing(func() { d.askPartitions(scopes) })),
		}
	}
	menu.show(d.host)
}

// ask reads one line, and previews the request once accept has taken it.
func (d *draft) ask(label, hint, initial string, accept func(text string) error) {
	prompt.Ask(d.host, prompt.Question{
		Title: d.heading(), Label: label + ":", Hint: hint, Initial: initial,
		Submit: func(text string) error {
			if text == "" {
				return errors.New(hint)
			}
			if err := accept(text); err != nil {
				return err
			}
			d.preview()
			return nil
		},
	})
}

func (d *draft) heading() string {
	verb := d.request.Verb()
	return strings.ToUpper(verb[:1]) + verb[1:] + " " + plan.Subject(d.groups)
}

func (d *draft) askPartitions(scopes *scopes) {
	prompt.Ask(d.host, prompt.Question{
		Title: d.heading(), Label: "Partitions:", Hint: "Topics with spaces between them: orders:0,3 refunds",
		Initial: plan.FormatSelections(scopes.chosen()),
		Cancel:  func() { d.askTarget(scopes) },
		Submit: func(text string) error {
			var typed []model.Selection
			for field := range strings.FieldsSeq(text) {
				selection, err := model.ParseSelection(field)
				if err != nil {
					return err
				}
				typed = append(typed, selection)
			}
			scopes.offered, scopes.at = append(scopes.offered, typed), len(scopes.offered)
			d.askTarget(scopes)
			return nil
		},
	})
}

func (d *draft) askTime() {
	now := d.host.Now()
	hint := fmt.Sprintf("Like 15m ago, 03:12 or %s, in %s unless you add a zone.", now.Format("2006-01-02 15:04"), format.Zone(now, now.Location()))
	d.ask("Time", hint, "", func(text string) (err error) {
		now := d.host.Now()
		d.request.Time, err = format.ParseTime(text, now.Truncate(time.Second), now.Location())
		return err
	})
}

func (d *draft) askNumber(label, hint string) {
	d.ask(label, hint, "", func(text string) (err error) {
		d.request.Number, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a whole number in plain digits", text)
		}
		return nil
	})
}

func (d *draft) askGroup() {
	d.ask("Group", "The name of the group whose offsets to take.", "", func(text string) error {
		d.request.Source = text
		return nil
	})
}

func (d *draft) askFile() {
	d.ask("File", "The path of a file of offsets on this host.", "", func(text string) error {
		d.request.Source = typedPath(text)
		return nil
	})
}

func typedPath(text string) string { return home.Expand(strings.TrimSpace(text)) }

// askKeep asks where a copy of what is skipped should go. problem says why the last choice will not do.
func (d *draft) askKeep(p plan.Plans, problem string) {
	keep := func(keep plan.Keep) error {
		d.request.Keep = keep
		return nil
	}
	menu := &dialog{title: "Keep a copy of what is skipped", choices: []choice{
		{"f", "in a file", "a JSON object a line, with the exact bytes", func() {
			d.ask("File", "A new file on this host.", d.defaultFile(), func(text string) error { return keep(plan.Keep{File: typedPath(text)}) })
		}},
		{"t", "in a topic", "with headers that say where each record came from", func() {
			d.ask("Topic", "A topic that exists.", d.likelyTopic(p), func(text string) error { return keep(plan.Keep{Topic: strings.TrimSpace(text)}) })
		}},
		{"n", "no copy", "the records stay in the log until its retention ends", func() {
			d.request.Keep = plan.Keep{}
			d.preview()
		}},
	}}
	if len(d.groups) > 1 {
		menu.choices = menu.choices[1:] // a file is for one group
	}
	if problem == "" {
		menu.leave, menu.onLeave = "back", d.preview
	} else {
		menu.body = func(width int) []string {
			return layout.Paragraph(d.host.Theme(), theme.Critical, sentence(problem), width)
		}
	}
	menu.show(d.host)
}

// likelyTopic is an existing topic whose name says that it is for the records set aside from one of the plan's.
func (d *draft) likelyTopic(p plan.Plans) string {
	snapshot := d.host.State().Snapshot
	if p == nil || snapshot == nil {
		return ""
	}
	for _, skipped := range p[0].Partitions(func(m *plan.Move) bool { return m.Skipped() > 0 }) {
		for _, suffix := range []string{".parked", "-parked", ".dlq", "-dlq", ".DLT", "-dlt"} {
			if snapshot.Topic(skipped.Topic+suffix) != nil {
				return skipped.Topic + suffix
			}
		}
	}
	return ""
}

// Delete asks whether the groups should go, or only their offsets on one topic.
func (cs *Changes) Delete(host part.Host, groups []*model.Group, cursor part.Selection) {
	scopes := newScopes(groups, cursor, false)
	d := &draft{changes: cs, host: host, groups: namesOf(groups), request: plan.Request{Mode: plan.Delete}}
	if len(scopes.offered) == 1 {
		d.preview()
		return
	}
	scopes.next()
	menu := &dialog{title: d.heading()}
	whole, whose := choice{"g", "the group", "with its offsets on " + format.List(groups[0].Topics(), 3), d.preview}, "its"
	if len(groups) > 1 {
		whole.label, whole.help, whose = "the groups", "with all their offsets", "their"
	}
	offer := func() {
		menu.choices = []choice{
			whole,
			{"t", "one topic", "only " + whose + " offsets on " + plan.FormatSelections(scopes.chosen()), func() {
				d.request.Topics = scopes.chosen()
				d.preview()
			}},
		}
	}
	offer()
	if len(scopes.offered) > 2 {
		menu.keys = func() []action.Binding {
			return []action.Binding{action.Local("tab", "another topic", func() {
				scopes.next()
				if scopes.chosen() == nil {
					scopes.next()
				}
				offer()
			})}
		}
	}
	menu.show(host)
}
