package records

import (
	"strings"

	"lagtop/internal/decode/filter"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/tui/action"
	"lagtop/tui/widget/prompt"
)

func (p *Pane) filtering() bool { return p.state.Filter.Expression != "" }

func (p *Pane) filterBindings() []action.Binding {
	bindings := []action.Binding{action.On(action.FilterRecords, p.askFilter)}
	if p.filtering() {
		bindings = append(bindings, action.On(action.Back, func() { p.session.Filter(nil) }).As("no filter"))
	}
	return bindings
}

func (p *Pane) askFilter() {
	p.stopMoving()
	prompt.Ask(p.host, prompt.Question{
		Label: "Filter:", Initial: p.state.Filter.Expression,
		Hint: `A jq expression over .key, .value, .offset, .time and header("name"), such as .value.total > 100. Empty shows all.`,
		Submit: func(text string) (err error) {
			var parsed *filter.Filter
			if strings.TrimSpace(text) != "" {
				parsed, err = filter.Parse(text)
			}
			if err == nil && (parsed != nil || p.filtering()) {
				p.session.Filter(parsed)
			}
			return err
		},
	})
}

// filterProgress is the filter's progress: "scanning: 3 of 120,000 match".
func (p *Pane) filterProgress() string {
	f := p.state.Filter
	progress := format.Number(f.Matched) + " of " + format.Number(f.Scanned) + " match"
	if f.Scanning && p.countPartitions(behind) > 0 {
		progress = "scanning: " + progress
	}
	return progress
}

// behind reports whether a partition is being read and has more.
func behind(in *consumer.Partition) bool { return !in.Paused && in.Problem == "" && !in.CaughtUp() }
