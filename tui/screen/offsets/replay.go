package offsets

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"lagtop/internal/repair/confirmed"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/confirm"
	"lagtop/tui/widget/layout"
)

// Replayer sends skipped records back. Its methods may wait, and tell progress what for.
type Replayer interface {
	Preview(ctx context.Context, request plan.ReplayRequest, progress func(string)) (*plan.Replay, error)
	Apply(ctx context.Context, p *plan.Replay, progress func(string)) (*plan.ReplayOutcome, error)
}

// sendBack is the offer that follows a skip which passed good records with the bad one, and kept a copy.
type sendBack struct {
	changes *Changes
	host    part.Host
	// change is the skip's number in the journal.
	change  int
	group   string
	request plan.ReplayRequest
}

// SendBack returns a function that previews sending back the good records of a group's latest skip, or nil if there are none.
func (cs *Changes) SendBack(group string) (preview func()) {
	if offer := cs.offers[group]; offer != nil {
		return offer.preview
	}
	return nil
}

// offerSendBack follows every change that was sent, since an undo ends the offer of the skip that it takes back.
func (cs *Changes) offerSendBack(host part.Host, o *plan.Outcome) {
	group := o.Plan.Group
	undid := o.Plan.Mode == plan.Undo && o.Changed()
	if offer := cs.offers[group]; offer != nil && undid && int(o.Plan.Number) == offer.change {
		delete(cs.offers, group)
	}
	if request, found := o.GoodRecords(); found {
		cs.offers[group] = &sendBack{cs, host, o.Entry, group, request}
	}
}

func (s *sendBack) title() string { return "Send back what " + s.group + " skipped" }

// showWaiting opens a dialog with the latest phrase that report was given, which any goroutine may call.
func (s *sendBack) showWaiting(phrase, leave string, onLeave func()) (_ *dialog, report func(string)) {
	var latest atomic.Pointer[string]
	latest.Store(&phrase)
	d := &dialog{title: s.title(), leave: leave, onLeave: onLeave, body: func(width int) []string {
		return layout.Paragraph(s.host.Theme(), theme.Muted, sentenceStart(*latest.Load())+"...", width)
	}}
	return d.show(s.host), func(phrase string) { latest.Store(&phrase) }
}

func (s *sendBack) preview() {
	ctx, cancel := context.WithCancel(s.changes.scope)
	waiting, report := s.showWaiting("working out what would happen", "", cancel)
	replayer, request := s.changes.replayer, s.request
	s.host.Go(func() func() {
		defer cancel()
		p, err := replayer.Preview(ctx, request, report)
		return func() {
			if !waiting.done {
				waiting.done = true
				s.present(p, err)
			}
		}
	})
}

func (s *sendBack) present(p *plan.Replay, err error) {
	if err != nil {
		s.host.Flash(theme.Critical, fmt.Sprintf("Cannot send them back: %v", err))
		return
	}
	t := s.host.Theme()
	body := cachedByWidth(func(width int) []string {
		lines := layout.Paragraph(t, theme.Strong, p.Summary(), width)
		for _, warning := range p.Warnings {
			lines = append(lines, marked(t, theme.Warning, warning, width)...)
		}
		for _, note := range p.Notes {
			lines = append(lines, layout.Paragraph(t, theme.Plain, note, width)...)
		}
		return withTable(t, lines, p.Table(), width)
	})
	if p.Count() == 0 {
		(&dialog{title: s.title(), body: body, leave: "close"}).show(s.host)
		return
	}
	confirm.Ask(s.host, confirm.Question{Title: s.title(), Preview: body, Ask: "Send " + format.Count(p.Count(), "record") + "?", Yes: func() { s.start(p) }})
}

func withTable(t *theme.Theme, lines []string, table plan.Table, width int) []string {
	if len(table.Rows) == 0 {
		return lines
	}
	return slices.Concat(lines, []string{""}, drawTable(t, table, width, func(int) theme.Role { return theme.Plain }))
}

func (s *sendBack) start(p *plan.Replay) {
	ctx, cancel := context.WithCancel(s.changes.scope)
	shown, report := s.showWaiting("sending", "stop", cancel)
	var told confirmed.Outcome
	var table plan.Table
	replayer := s.changes.replayer
	write := s.changes.writes.Start(s.title(), func() confirmed.Outcome {
		defer cancel()
		outcome, err := replayer.Apply(ctx, p, report)
		if err != nil {
			told = confirmed.Outcome{Summary: "No record was sent. " + sentence(err.Error()), Failed: true}
			return told
		}
		told, table = confirmed.Outcome{Summary: outcome.Summary(), Details: outcome.Notes(), Failed: !outcome.Complete()}, outcome.Table()
		return told
	})
	confirm.Tell(s.host, write, func() {
		shown.done = true
		if !told.Failed && s.changes.offers[s.group] == s {
			delete(s.changes.offers, s.group)
		}
		shown = s.showResult(told, table)
	}, func() bool { return !shown.done })
}

func (s *sendBack) showResult(told confirmed.Outcome, table plan.Table) *dialog {
	t, role := s.host.Theme(), theme.Good
	if told.Failed {
		role = theme.Critical
	}
	d := &dialog{title: s.title(), leave: "close", body: func(width int) []string {
		lines := marked(t, role, told.Summary, width)
		for _, detail := range told.Details {
			lines = append(lines, layout.Indent(2, layout.Paragraph(t, theme.Plain, detail, width-2))...)
		}
		return withTable(t, lines, table, width)
	}}
	d.keys = func() []action.Binding {
		return []action.Binding{action.Local("enter", "close", d.closing(nil)).Quiet()}
	}
	return d.show(s.host)
}

// goodRecordsNote says how many records a skip passed besides the bad one, and how to get them back. It is empty if there were none.
func goodRecordsNote(o *plan.Outcome, remedy string) string {
	if o.Plan.Mode != plan.Skip || !o.Changed() {
		return ""
	}
	if _, found := o.GoodRecords(); found {
		good := o.Copied - 1
		return fmt.Sprintf("%s of the %s skipped %s not the bad one; %s %s back.",
			format.Number(good), format.Count(o.Copied, "record"), format.Agree(good, "was", "were"), remedy, format.Agree(good, "it", "them"))
	}
	if most := o.Plan.Moves[0].Skipped() - 1; most > 0 && !o.Plan.Keep.Any() {
		return fmt.Sprintf("Up to %s besides the bad one were skipped. With no copy, only an undo brings them back.", format.Count(most, "record"))
	}
	return ""
}

// sendBack is [Changes.SendBack] if this job made the offer.
func (j *job) sendBack() (preview func()) {
	if offer := j.changes.offers[j.plans[0].Group]; offer != nil && j.outcomes != nil && offer.change == j.outcomes.Entry() {
		return offer.preview
	}
	return nil
}
