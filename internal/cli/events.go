package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
)

func (a *app) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events [GROUP...]",
		Short: "Print rebalances: who, what moved, how long, and why",
		Long: `Print what happened to the named groups, or to all: rebalances, static members'
restarts and, with --follow, changes of state, coordinator and offsets.

The past comes from ` + model.OffsetsTopic + `, back to --since. Where that topic is
closed, only --follow finds anything, and it can miss rebalances that fall
between two refreshes. Kafka records no reason, so every cause is inferred.`,
		Example: `  lagtop events billing --since 6h --details
  lagtop events --follow -o json`,
		ValidArgsFunction: a.completeGroups,
	}
	format := addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing events as they happen")
	details := cmd.Flags().Bool("details", false, "add the evidence and each moved partition to the table")
	since := addSinceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		printer := &eventPrinter{app: a, cluster: cluster, names: args, out: report.NewEvents(a.stdout, *format, time.Local, *details)}
		return printer.run(*since, *follow)
	}
	return cmd
}

// eventPrinter is one run of the events command.
type eventPrinter struct {
	*app
	cluster *cluster
	// names are the groups wanted; none means all.
	names []string
	out   *report.Events
	// said has the last refresh's warnings, which are not repeated while they hold.
	said []string
	// noticed means that the timeline's notice has been shown.
	noticed bool
}

func (p *eventPrinter) run(since time.Duration, follow bool) error {
	c, patience := p.cluster, p.cluster.conn.Timeout()
	if follow {
		patience = c.settings.Interval / 4
	}
	source := c.newLoggedSource(c.newPoller(patience), offsetlog.Options{Since: since, Budget: eventsBudget, Wait: c.conn.Timeout(), All: true})
	focus := model.Focus{Named: p.names, Only: len(p.names) > 0}
	first := true
	for state := range monitor.New(source, focus, monitor.Options{Interval: c.settings.Interval}).Watch(c.ctx) {
		if state.Snapshot == nil {
			return state.Err
		}
		if state.Err != nil {
			p.warnOnce([]string{state.Err.Error()})
			continue
		}
		view := state.Timeline
		if err := p.out.Write(view.Fresh, p.names); err != nil {
			return err
		}
		problems := problemMessages(state.Snapshot)
		if first {
			problems = p.unknownAndOtherProblems(state, view)
		}
		p.warnOnce(problems)
		if view.Notice != "" && !p.noticed {
			p.noticed = true
			p.warn(view.Notice)
		}
		if first {
			whole := p.summarise(state.Snapshot, view)
			if !follow && (len(problems) > 0 || !whole) {
				return exitCode(exitFailure)
			}
		}
		if first = false; !follow {
			return nil
		}
	}
	if follow { // being interrupted is how following ends
		return nil
	}
	return c.ctx.Err()
}

// unknownAndOtherProblems does not call a group unknown that was deleted and has left a past.
func (p *eventPrinter) unknownAndOtherProblems(state *monitor.State, view *rebalance.View) []string {
	pastless := *state
	pastless.Groups = slices.DeleteFunc(slices.Clone(state.Groups), func(g monitor.Group) bool { return len(view.Group(g.Name).Events) > 0 })
	return problemMessages(p.cluster.withoutUnknownGroups(&pastless, nil).Snapshot)
}

func problemMessages(snapshot *model.Snapshot) (messages []string) {
	for _, problem := range snapshot.Problems {
		messages = append(messages, problem.Message)
	}
	return messages
}

func (p *eventPrinter) warnOnce(messages []string) {
	for _, message := range messages {
		if !slices.Contains(p.said, message) {
			p.warn(message)
		}
	}
	p.said = messages
}

// summarise says how much of the past the events cover, what is under way and what storms.
// It reports whether the past could be read, as far as the budget goes.
func (p *eventPrinter) summarise(snapshot *model.Snapshot, view *rebalance.View) bool {
	log := &snapshot.OffsetLog
	complete := log.Horizon
	var unread, unlogged []string
	described := false
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		history := view.Group(g.Name)
		if history.Ongoing != nil {
			p.warn(g.Name + ": " + history.Ongoing.Sentence(snapshot.Time))
		}
		if storm := rebalance.FindStorm(history, snapshot.Time); storm != nil {
			p.warn(g.Name + ": rebalance storm. " + storm.Sentence() + " " + storm.Advice())
		}
		switch coverage := log.Covers(g.Name); {
		case !g.Described():
			continue
		case g.Type == model.TypeShare || g.Type == model.TypeStreams:
			unlogged = append(unlogged, g.Name)
		case coverage.ReadAt.IsZero():
			unread = append(unread, g.Name)
		case coverage.Since.After(complete):
			complete = coverage.Since
		}
		described = true
	}
	if log.Closed != "" || !described {
		return log.Closed == ""
	}

	count := rebalance.Count{LowerBound: len(unread)+len(unlogged) > 0 || complete.After(log.Horizon)}
	for _, e := range view.Fresh {
		if e.Kind == rebalance.KindRebalance {
			count.N++
		}
	}
	summary := fmt.Sprintf("%s in the last %s", count, format.Duration(snapshot.Time.Sub(log.Horizon)))
	if complete.After(log.Horizon) {
		summary += fmt.Sprintf("; complete only for the last %s, since older records are compacted or beyond the byte budget", format.Duration(snapshot.Time.Sub(complete)))
		if len(p.names) == 0 {
			summary += " (a named group is read further back)"
		}
	}
	if snapshot.Time.After(log.Horizon) {
		p.warn(summary)
	}
	if len(unlogged) > 0 {
		p.warn("the past of share and streams groups is not read: " + format.List(unlogged, 3))
	}
	if len(unread) > 0 {
		p.warn(fmt.Sprintf("the past of %s was not read within --timeout", format.List(unread, 3)))
	}
	return len(unread) == 0
}
