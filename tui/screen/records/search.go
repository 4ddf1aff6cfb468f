package records

import (
	"errors"

	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/prompt"
)

func (p *Pane) askSeek(initial string) {
	p.stopMoving()
	prompt.Ask(p.host, prompt.Question{
		Label: "Go to:", Initial: initial,
		Hint: consumer.Places + `. For one partition, put it first: "` + p.examplePartition() + ` 1200".`,
		Submit: func(text string) error {
			now := p.host.Now()
			seek, err := consumer.ParseSeek(text, now, now.Location())
			switch {
			case err != nil:
				return err
			case seek.Kind == consumer.AtCommit && p.state.Role == consumer.Browsing:
				return errors.New("browsing has no group, and so no commit")
			case seek.Only.Known && !p.reads(seek):
				return errors.New(seek.Only.Value.String() + " is not being read here")
			case seek.Kind == consumer.AtTime:
				p.host.Flash(theme.Muted, "From "+format.LocalAndUTC(seek.Time, now.Location()))
			}
			p.show(recordPanel)
			p.session.Seek(seek)
			return nil
		},
	})
}

func (p *Pane) reads(seek consumer.Seek) bool {
	in := p.state.Partition(seek.Only.Value)
	return in != nil && in.Owned
}

func (p *Pane) examplePartition() string {
	if e := p.selected(); e != nil {
		return e.String()
	}
	if len(p.state.Partitions) > 0 {
		return p.state.Partitions[0].String()
	}
	return "orders/3"
}

func (p *Pane) searchBindings() []action.Binding {
	search := p.state.Search
	again := func(id action.ID, by int64) action.Binding {
		binding := action.On(id, func() {
			p.stopMoving()
			p.session.Search(consumer.Query{Text: search.Text, From: max(p.cursor, top+2) + by, Up: by < 0, Hex: p.display == asHex})
		})
		if search.Text == "" {
			return binding.Unless("Nothing has been searched for: / does.").Quiet()
		}
		return binding
	}
	bindings := []action.Binding{
		again(action.NextMatch, 1), again(action.PreviousMatch, -1).Quiet(),
		action.On(action.Search, p.askSearch),
		action.On(action.NextOutlier, func() {
			p.stopMoving()
			p.session.SearchOdd(max(p.cursor, top+2) + 1)
		}),
	}
	if search.Running {
		bindings = append(bindings, action.On(action.Back, p.session.StopSearch).As("stop"))
	}
	return bindings
}

func (p *Pane) askSearch() {
	p.stopMoving()
	prompt.Ask(p.host, prompt.Question{
		Label: "Search:", Hint: "Keys, values and headers as shown, from the cursor to the end. Small letters match capitals too.",
		Submit: func(text string) error {
			if text != "" {
				p.session.Search(consumer.Query{Text: text, From: max(p.cursor, top+1), Hex: p.display == asHex})
			}
			return nil
		},
	})
}
