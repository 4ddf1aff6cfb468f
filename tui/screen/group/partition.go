package group

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/model/history"
	"lagtop/theme"
	"lagtop/tui/widget/brief"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/table"
)

// partition is a row of the first tab.
type partition struct {
	*model.Row
	group   *model.Group
	figures *history.Figures
	// finding is the worst that names the partition, or nil.
	finding *diagnose.Finding
	// learning means that the group has no verdict yet, so that the row cannot be called ok.
	learning bool
}

// owner is the zero member if there is none.
func (p partition) owner() model.Member {
	if member := p.group.Member(p.Owner); member != nil {
		return *member
	}
	return model.Member{}
}

// status is the one thing most worth knowing about the row.
func (p partition) status(t *theme.Theme, now time.Time) table.Cell {
	switch status := p.Status(); {
	case p.Stale:
		return cell.Stale(t, p.ReadAt.Time(), now)
	case p.Unsubscribed:
		return cell.Marked(t, theme.Muted, "not subscribed")
	case status == model.StatusNoCommit:
		return cell.Marked(t, theme.Muted, status.String())
	case status != model.StatusOK:
		return cell.Marked(t, theme.Warning, status.String())
	case p.finding != nil:
		return cell.Marked(t, cell.SeverityRole(p.finding.Severity), p.finding.Kind.Label())
	case p.HeldByTransaction():
		return cell.Marked(t, theme.Info, "open transaction")
	case p.learning:
		return cell.Marked(t, theme.Muted, string(diagnose.HealthLearning))
	}
	return cell.Muted("  ok")
}

func (p partition) detail(t *theme.Theme, now time.Time, width int) []string {
	offset := func(label string, value model.Offset) string {
		if !value.Known() {
			return ""
		}
		return labelled(t, label, format.Number(value.Value()))
	}
	phrases := []string{offset("start", p.Start), offset("committed", p.Committed), offset("end", p.End)}
	if p.Stable != p.End {
		phrases = append(phrases, offset("last stable", p.Stable))
	}
	if at, known := p.CommittedAt.Get(); known {
		phrases = append(phrases, labelled(t, "last commit", cell.Clock(at, now)))
	}
	phrases = append(phrases, labelled(t, "metadata", p.Metadata))

	lines := layout.FlowSets(t, width, phrases, brief.Figures(t, p.figures))
	if remark := p.explain(now); remark != "" {
		lines = append(lines, brief.Remark(t, theme.Muted, remark, width)...)
	}
	return lines
}

// explain says why the row's lag is not simply its end minus its commit.
func (p partition) explain(now time.Time) string {
	switch status := p.Status(); {
	case p.Stale:
		return "Its broker does not answer, so these offsets are as of " + format.Duration(now.Sub(p.ReadAt.Time())) + " ago."
	case p.Unsubscribed:
		return "The members no longer read this topic, so its lag is counted apart from the group's."
	case status == model.StatusNoCommit && p.Size().Value > 0:
		return "The group has no commit here, so its lag is unknown. The log holds " + format.Count(p.Size().Value, "record") + "."
	case status == model.StatusDataLost:
		return fmt.Sprintf("Deleted before they were read: %s. End minus committed is %s.", format.Count(p.Lost(), "record"), format.Number(p.OffsetLag().Value))
	case status == model.StatusPastEnd:
		return "The commit is " + format.Number(-p.OffsetLag().Value) + " beyond the end of the log, so the lag is unknown."
	case cell.LagDiffers(p.Row):
		return "Only transaction markers or aborted records are left. End minus committed is " + format.Number(p.OffsetLag().Value) + "."
	case p.HeldByTransaction() && p.finding == nil:
		return "The commit rests at the last stable offset: an open transaction holds back a consumer that reads only what is committed."
	}
	return map[model.Status]string{
		model.StatusNoLeader:     "The partition has no leader, so its end is unknown.",
		model.StatusTopicMissing: "The topic has been deleted.",
		model.StatusDenied:       "This user may not describe the topic, so its end is unknown.",
		model.StatusUnreachable:  "The partition's leader does not answer, so its end is unknown.",
	}[p.Fault]
}

// line is the row for the clipboard, with plain digits that a command would take.
func (p partition) line() string {
	fields := []string{p.group.Name, p.String()}
	for i, value := range [...]model.Maybe[int64]{p.Committed.Maybe(), p.End.Maybe(), p.Lag()} {
		if value.Known {
			fields = append(fields, fmt.Sprintf("%s=%d", [...]string{"committed", "end", "lag"}[i], value.Value))
		}
	}
	owner := p.owner()
	return printable.Text(strings.Join(append(fields, "owner="+cmp.Or(owner.Name(), "none")), " "))
}
