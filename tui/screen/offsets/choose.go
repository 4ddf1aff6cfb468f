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

// newScopes offers what the cursor is on before the group's other topics.
func newScopes(g *model.Group, cursor part.Selection, partitions bool) *scopes {
	s := &scopes{offered: [][]model.Selection{nil}}
	if partition, known := cursor.Partition.Get(); known && partitions {
		s.offered = append(s.offered, []model.Selection{{Topic: cursor.Topic, Partitions: []int32{partition}}})
	}
	topics := g.Topics()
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

// Reset asks which partitions and where to.
func (d *Desk) Reset(host part.Host, g *model.Group, cursor part.Selection) {
	c := &change{desk: d, host: host, request: plan.Request{Group: g.Name}}
	c.askTarget(newScopes(g, cursor, true))
}

func (c *change) askTarget(scopes *scopes) {
	t := c.host.Theme()
	to := func(mode plan.Mode, then func()) func() {
		return func() {
			c.request.Mode, c.request.Topics = mode, scopes.chosen()
			then()
		}
	}
	menu := &sheet{
		title: "Reset " + c.request.Group,
		body: func(width int) []string {
			scope := "all that the group has committed"
			if chosen := scopes.chosen(); chosen != nil {
				scope = plan.FormatSelections(chosen)
			}
			return []string{layout.Cut(t, "Partitions: "+t.Say(theme.Strong, scope), width)}
		},
		choices: []choice{
			{"t", "a time", "15m ago, 03:12 or a date", to(plan.ToTime, c.askTime)},
			{"e", "earliest", "read all that the log still has", to(plan.ToEarliest, c.preview)},
			{"l", "latest", "skip the whole backlog", to(plan.ToLatest, c.preview)},
			{"o", "an offset", "the same on each partition", to(plan.ToOffset, func() { c.askNumber("Offset", "The next offset to read.") })},
			{"s", "shift", "forward or back from the commit", to(plan.ShiftBy, func() { c.askNumber("Shift by", "A negative number goes back.") })},
			{"g", "another group", "to where that group is", to(plan.ToGroup, c.askGroup)},
			{"f", "a file", "the CSV of lagtop export, or of Kafka's tool", to(plan.FromFile, c.askFile)},
			{"c", "current", "the commit, or the end where there is none", to(plan.ToCurrent, c.preview)},
		},
	}
	menu.keys = func() []action.Binding {
		return []action.Binding{
			action.Local("tab", "other partitions", scopes.next),
			action.Local("p", "type partitions", menu.closing(func() { c.askPartitions(scopes) })),
		}
	}
	menu.show(c.host)
}

// ask reads one line, and previews the request once accept has taken it.
func (c *change) ask(label, hint, initial string, accept func(text string) error) {
	prompt.Ask(c.host, prompt.Question{
		Title: c.heading(), Label: label + ":", Hint: hint, Initial: initial,
		Submit: func(text string) error {
			if text == "" {
				return errors.New(hint)
			}
			if err := accept(text); err != nil {
				return err
			}
			c.preview()
			return nil
		},
	})
}

func (c *change) heading() string {
	verb := c.request.Verb()
	return strings.ToUpper(verb[:1]) + verb[1:] + " " + c.request.Group
}

func (c *change) askPartitions(scopes *scopes) {
	prompt.Ask(c.host, prompt.Question{
		Title: c.heading(), Label: "Partitions:", Hint: "Topics with spaces between them: orders:0,3 refunds",
		Initial: plan.FormatSelections(scopes.chosen()),
		Cancel:  func() { c.askTarget(scopes) },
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
			c.askTarget(scopes)
			return nil
		},
	})
}

func (c *change) askTime() {
	now := c.host.Now()
	hint := fmt.Sprintf("Like 15m ago, 03:12 or %s, in %s unless you add a zone.", now.Format("2006-01-02 15:04"), format.Zone(now, now.Location()))
	c.ask("Time", hint, "", func(text string) (err error) {
		now := c.host.Now()
		c.request.Time, err = format.ParseTime(text, now.Truncate(time.Second), now.Location())
		return err
	})
}

func (c *change) askNumber(label, hint string) {
	c.ask(label, hint, "", func(text string) (err error) {
		if c.request.Number, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil {
			return fmt.Errorf("%q is not a whole number in plain digits", text)
		}
		return nil
	})
}

func (c *change) askGroup() {
	c.ask("Group", "The name of the group whose offsets to take.", "", func(text string) error {
		c.request.Source = text
		return nil
	})
}

func (c *change) askFile() {
	c.ask("File", "The path of a CSV file of topic,partition,offset on this host.", "", func(text string) error {
		c.request.Source = typedPath(text)
		return nil
	})
}

func typedPath(text string) string { return home.Expand(strings.TrimSpace(text)) }

// askKeep asks where a copy of what is skipped should go. problem says why the last choice will not do.
func (c *change) askKeep(p *plan.Plan, problem string) {
	keep := func(keep plan.Keep) error {
		c.request.Keep = keep
		return nil
	}
	menu := &sheet{title: "Keep a copy of what is skipped", choices: []choice{
		{"f", "in a file", "a JSON object a line, with the exact bytes", func() {
			c.ask("File", "A new file on this host.", c.defaultFile(), func(text string) error { return keep(plan.Keep{File: typedPath(text)}) })
		}},
		{"t", "in a topic", "with headers that say where each record came from", func() {
			c.ask("Topic", "A topic that exists.", c.likelyTopic(p), func(text string) error { return keep(plan.Keep{Topic: strings.TrimSpace(text)}) })
		}},
		{"n", "no copy", "the records stay in the log until its retention ends", func() {
			c.request.Keep = plan.Keep{}
			c.preview()
		}},
	}}
	if problem == "" {
		menu.leave, menu.onLeave = "back", c.preview
	} else {
		menu.body = func(width int) []string {
			return layout.Paragraph(c.host.Theme(), theme.Critical, sentence(problem), width)
		}
	}
	menu.show(c.host)
}

// likelyTopic is an existing topic whose name says that it is for the records set aside from one of the plan's.
func (c *change) likelyTopic(p *plan.Plan) string {
	snapshot := c.host.State().Snapshot
	if p == nil || snapshot == nil {
		return ""
	}
	for _, skipped := range p.Partitions(func(m *plan.Move) bool { return m.Skipped() > 0 }) {
		for _, suffix := range []string{".parked", "-parked", ".dlq", "-dlq", ".DLT", "-dlt"} {
			if snapshot.Topic(skipped.Topic+suffix) != nil {
				return skipped.Topic + suffix
			}
		}
	}
	return ""
}

// Delete asks whether the group should go, or only its offsets on one topic.
func (d *Desk) Delete(host part.Host, g *model.Group, cursor part.Selection) {
	scopes := newScopes(g, cursor, false)
	c := &change{desk: d, host: host, request: plan.Request{Group: g.Name, Mode: plan.Delete}}
	if len(scopes.offered) == 1 {
		c.preview()
		return
	}
	scopes.next()
	menu := &sheet{title: c.heading()}
	offer := func() {
		menu.choices = []choice{
			{"g", "the group", "with its offsets on " + format.List(g.Topics(), 3), c.preview},
			{"t", "one topic", "only its offsets on " + plan.FormatSelections(scopes.chosen()), func() {
				c.request.Topics = scopes.chosen()
				c.preview()
			}},
		}
	}
	if offer(); len(scopes.offered) > 2 {
		menu.keys = func() []action.Binding {
			return []action.Binding{action.Local("tab", "another topic", func() {
				if scopes.next(); scopes.chosen() == nil {
					scopes.next()
				}
				offer()
			})}
		}
	}
	menu.show(host)
}
