// Package brief says in words how a group is doing. The list of groups and a group's own screen both show it.
package brief

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/model/history"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/chart"
	"lagtop/tui/widget/layout"
)

// Group is a group with its lags added up, which is too slow to do for every frame.
type Group struct {
	*monitor.Group
	Sums
}

// Sums are what is worked out from all of a group's rows.
type Sums struct {
	Lag, UnsubscribedLag model.Total
	// Reads are the topics that it has rows for.
	Reads []string
}

// Of adds up a group's lags.
func Of(g *monitor.Group) Group { return Group{g, SumsOf(g.Group)} }

// SumsOf goes through a group's rows.
func SumsOf(g *model.Group) Sums {
	return Sums{Lag: g.Total(), UnsubscribedLag: g.UnsubscribedTotal(), Reads: g.Topics()}
}

// Selection is the group, with the partition that its worst finding is about.
func (g Group) Selection() part.Selection {
	if len(g.Findings) == 0 {
		return part.Selection{Group: g.Name}
	}
	return FindingSelection(g.Name, &g.Findings[0])
}

// FindingSelection is what a finding of that group is about.
func FindingSelection(group string, f *diagnose.Finding) part.Selection {
	selection := part.Selection{Group: group, Member: f.Member}
	if worst, known := f.WorstPartition().Get(); known {
		selection.Topic, selection.Partition = worst.Topic, model.Some(worst.Partition)
	}
	return selection
}

// Kind is the group's type, and its protocol type if it does not consume.
func (g Group) Kind() string {
	if g.Described() && !g.Consumes() {
		return g.ProtocolType
	}
	return string(g.Type)
}

// Facts are styled phrases: state, type, assignor, coordinator and epoch, as far as they are known.
func (g Group) Facts(t *theme.Theme) []string {
	state := theme.Plain
	if g.State.Rebalancing() {
		state = theme.Warning
	}
	facts := []string{t.Say(state, string(g.State)), t.Text(g.Kind()), t.Text(g.Assignor)}
	if id, known := g.Coordinator.Get(); known {
		facts = append(facts, fmt.Sprintf("%s %d", t.Paint(theme.Muted, "coordinator"), id))
	}
	if epoch, known := g.Epoch.Get(); known {
		facts = append(facts, fmt.Sprintf("%s %d", t.Paint(theme.Muted, "epoch"), epoch))
	}
	return facts
}

// Figures are styled phrases: the lag, its age, the rates and the outlook.
func (g Group) Figures(t *theme.Theme) []string {
	if !g.Described() || !g.Consumes() {
		return nil
	}
	phrases := append([]string{Lag(t, g.Lag)}, Figures(t, &g.Trend.Figures)...)
	if left := g.UnsubscribedLag; left != (model.Total{}) {
		phrases = append(phrases, t.Paint(theme.Muted, "not subscribed:")+" "+Lag(t, left))
	}
	return phrases
}

// Lag is a total with every digit, and says so if it is partial.
func Lag(t *theme.Theme, total model.Total) string {
	label := t.Paint(theme.Muted, "lag") + " "
	switch {
	case !total.Lag.Known:
		return label + "unknown"
	case total.Partial:
		return label + t.Paint(theme.Strong, t.AtLeast+format.Number(total.Lag.Value)) + t.Paint(theme.Warning, " (partial)")
	}
	return label + t.Paint(theme.Strong, format.Number(total.Lag.Value))
}

// Figures are styled phrases for those figures that are known.
func Figures(t *theme.Theme, f *history.Figures) []string {
	var phrases []string
	add := func(known bool, label, value string) {
		if known {
			phrases = append(phrases, t.Paint(theme.Muted, label)+" "+value)
		}
	}
	add(f.Age.Known, "age", f.Age.String())
	add(f.In.Known, "in", cell.Rate(f.In)+"/s")
	add(f.Out.Known, "out", cell.Rate(f.Out)+"/s")
	add(f.ETA.Outlook == history.CatchingUp, "catches up in", f.ETA.String())
	if f.ETA.Outlook == history.Never {
		phrases = append(phrases, "not catching up")
	}
	return phrases
}

// Verdict is what there is to say about the group, the most urgent first.
func (g Group) Verdict(host part.Host, width int) []string {
	t := host.Theme()
	lines := slices.Concat(g.Caveats(t, host.Now(), width), g.MuteLines(host, width), g.FindingLines(host, nil, width))
	switch {
	case len(lines) == 0 && !g.Consumes():
		return Remark(t, theme.Good, "Its members share out something other than partitions, so it has no lag.", width)
	case len(lines) == 0 && g.Health == diagnose.HealthOK:
		return Remark(t, theme.Good, "No findings.", width)
	}
	return lines
}

// MuteLines say which mutes are in force.
func (g Group) MuteLines(host part.Host, width int) []string {
	var sentences []string
	if g.MutedByConfig {
		sentences = append(sentences, "The configuration mutes this group.")
	}
	for _, mute := range g.Mutes {
		sentences = append(sentences, mute.Sentence(host.Now()))
	}
	if len(sentences) == 0 {
		return nil
	}
	if slices.ContainsFunc(g.Findings, func(f diagnose.Finding) bool { return f.Kind.IsLimit() && f.Severity > diagnose.Info }) {
		sentences = append(sentences, "A limit that is set for it still holds.")
	}
	return Remark(host.Theme(), theme.Muted, strings.Join(sentences, " "), width)
}

// Note is a raw sentence that matters less, in line with the text of remarks. An empty one takes no line.
func Note(t *theme.Theme, sentence string, width int) []string {
	if sentence == "" {
		return nil
	}
	return layout.Indent(2, layout.Prose(t, theme.Muted, sentence, width-2))
}

// FindingLines is the findings, and what keeps the rules from a verdict. first is one of the findings, or nil.
func (g Group) FindingLines(host part.Host, first *diagnose.Finding, width int) []string {
	var lines []string
	if first != nil {
		lines = finding(host, first, width)
	}
	for i := range g.Findings {
		if f := &g.Findings[i]; f != first {
			lines = append(lines, finding(host, f, width)...)
		}
	}
	if explanation := g.Explanation(); explanation != "" && g.Status == model.GroupOK {
		lines = append(lines, Remark(host.Theme(), theme.Muted, explanation, width)...)
	}
	return lines
}

// Caveats say why the group's figures cannot be taken at face value now.
func (g Group) Caveats(t *theme.Theme, now time.Time, width int) []string {
	var text string
	switch {
	case g.Status == model.GroupStale:
		text = "Its coordinator does not answer, so all this is as of " + format.Duration(now.Sub(g.ReadAt)) + " ago."
	case g.Status == model.GroupUnreachable:
		text = "Its coordinator has not answered yet."
	case g.Status == model.GroupDenied:
		text = "This user may not describe the group: that takes the Describe right on it."
	case g.Status == model.GroupNotFound:
		text = "The cluster has no such group."
	case g.MembersHidden:
		text = "Kafka hides the members, because they read a topic that this user may not describe."
	case g.History.Ongoing != nil:
		text = g.History.Ongoing.Sentence(now)
	default:
		return nil
	}
	return Remark(t, theme.Warning, text, width)
}

// finding is a finding's sentence and its next step.
func finding(host part.Host, f *diagnose.Finding, width int) []string {
	if f.Cause != "" {
		symptom := *f
		symptom.Cause = ""
		return layout.Indent(2, finding(host, &symptom, width-2))
	}
	return append(Remark(host.Theme(), cell.SeverityRole(f.Severity), f.Sentence(), width), layout.Indent(2, Step(host, f.Step(), width-2))...)
}

// Step is what to do next. It names its key only where that works, so not R when read-only, nor v in a recording.
func Step(host part.Host, step diagnose.Step, width int) []string {
	text := step.Advice
	if id, ok := stepActions[step.Action]; ok {
		if key := action.On(id, nil).Keys[0]; host.Offers(key) {
			text = strings.TrimSpace(text + " " + key + " " + step.Does + ".")
		}
	}
	if text == "" {
		return nil
	}
	return layout.Prose(host.Theme(), theme.Info, text, width)
}

// stepActions has the key that takes each of a finding's steps.
var stepActions = map[diagnose.Action]action.ID{
	diagnose.ShowRecords:    action.Records,
	diagnose.ShowEvents:     action.Events,
	diagnose.ShowPartitions: action.Open,
	diagnose.ResetOffsets:   action.Reset,
	diagnose.DeleteGroup:    action.Delete,
}

// Remark is a raw sentence after a mark.
func Remark(t *theme.Theme, role theme.Role, sentence string, width int) []string {
	return layout.Hang(t.Paint(role, cell.Mark(t, role))+" ", layout.Prose(t, theme.Plain, sentence, width-2))
}

// Chart draws the group's lag up to the time of its snapshot, if it has had one and there is room.
func (g Group) Chart(host part.Host, width, height int) []string {
	if g.Trend.Lag.Start().IsZero() {
		return nil
	}
	const tallest = 24
	return g.LagChart(host).View(host.Theme(), width, min(height, tallest))
}

// LagChart is the group's chart as of the state on screen.
func (g Group) LagChart(host part.Host) chart.Lag {
	now := host.State().Snapshot.Time.In(host.Now().Location())
	return chart.Lag{Group: g.Name, Trend: &g.Trend, History: g.History, Now: now, Role: theme.Info, Viewport: host.Viewport()}
}
