package cli

import (
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/monitor/mutes"
	"lagtop/internal/report"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
)

func (a *app) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events [GROUP...]",
		Short: "Print what happened: rebalances, moved offsets, findings",
		Long: `Print what happened to the named groups, or to all: rebalances, deploys, moved
offsets, lagtop's own changes and, with --follow, findings and changes of state.

The past comes from ` + model.OffsetsTopic + `, back to --since. Where that topic is
closed, only --follow finds anything, and it can miss rebalances that fall
between two refreshes. Kafka records no reason, so every cause is inferred.`,
		Example: `  lagtop events billing --since 6h --details
  lagtop events --follow -o json`,
		ValidArgsFunction: a.completeGroups,
	}
	format := addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing events as they happen")
	details := cmd.Flags().Bool("details", false, "add the evidence, each moved partition and a deploy's steps to the table")
	since := addSinceFlag(cmd)
	flags := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := flags.selector(args)
		if err != nil {
			return err
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		cluster.groups = groups
		printer := &eventPrinter{app: a, cluster: cluster, names: args, follow: *follow, out: report.NewEvents(a.stdout, *format, time.Local, *details)}
		return printer.run(*since)
	}
	return cmd
}

// eventPrinter is one run of the events command.
type eventPrinter struct {
	*app
	cluster *cluster
	// names are the groups wanted; none means all.
	names  []string
	follow bool
	out    *report.Events
	// warned has the last refresh's warnings, which are not repeated while they hold.
	warned []string
	// noticeShown means that the timeline's notice has been shown.
	noticeShown bool
}

func (p *eventPrinter) run(since time.Duration) error {
	c, follow, pace := p.cluster, p.follow, thorough
	if follow {
		pace = live
	}
	source := c.newEventsSource(pace, since, sync.OnceFunc(c.warnIfThrottled))
	first := true
	options := monitor.Options{Interval: c.settings.Interval, Policy: c.settings.Policy, Mutes: mutes.Reader{Store: c.muteStore()}, Groups: c.groups}
	options.Inspector = c.newInspector(pace)
	for state := range monitor.New(source, c.groups.Focus(), options).Watch(c.ctx) {
		if state.Snapshot == nil {
			return state.Err
		}
		if state.Err != nil {
			p.warnOnce([]string{state.Err.Error()})
			continue
		}
		if err := p.print(state, first); err != nil {
			return err
		}
		if first {
			c.warnOfChoice(state)
			p.warnOfRebalancing(state)
			pastRead := p.summarise(state)
			if failed := len(p.warned) > 0 || !pastRead; failed && !follow {
				return exitCode(exitFailure)
			}
		}
		if !follow {
			return nil
		}
		first = false
	}
	if follow { // being interrupted is how following ends
		return nil
	}
	return c.ctx.Err()
}

// print writes a refresh's new events, and warns of its new problems.
func (p *eventPrinter) print(state *monitor.State, first bool) error {
	view, names := state.Timeline, p.names
	if len(names) == 0 {
		names = state.Snapshot.GroupNames()
	}
	fresh := view.Fresh
	if !p.follow { // one look raises findings, but does not tell when they came about
		fresh = slices.DeleteFunc(slices.Clone(fresh), func(e *rebalance.Event) bool { return e.Finding != nil })
	}
	if err := p.out.Write(view.WithDeploys(fresh, !p.follow), names); err != nil {
		return err
	}
	if first {
		p.warnOnce(p.unknownAndOtherProblems(state, view))
	} else {
		p.warnOnce(problemMessages(state.Snapshot))
	}
	if view.Notice != "" && !p.noticeShown {
		p.noticeShown = true
		p.warn(view.Notice)
	}
	return nil
}

// unknownAndOtherProblems does not call a group unknown that was deleted and has left a past.
func (p *eventPrinter) unknownAndOtherProblems(state *monitor.State, view *rebalance.View) []string {
	withoutEvents := *state
	withoutEvents.Groups = slices.DeleteFunc(slices.Clone(state.Groups), func(g monitor.Entry) bool { return len(view.Of(g.Name)) > 0 })
	return problemMessages(p.cluster.withoutUnknownGroups(&withoutEvents, nil).Snapshot)
}

func problemMessages(snapshot *model.Snapshot) (messages []string) {
	for _, problem := range snapshot.Problems {
		messages = append(messages, problem.Message)
	}
	return messages
}

func (p *eventPrinter) warnOnce(messages []string) {
	for _, message := range messages {
		if !slices.Contains(p.warned, message) {
			p.warn(message)
		}
	}
	p.warned = messages
}

func (p *eventPrinter) warnOfRebalancing(state *monitor.State) {
	now := state.Snapshot.Time
	for _, g := range state.Groups {
		history := state.Timeline.Group(g.Name)
		if history.Ongoing != nil {
			p.warn(g.Name + ": " + history.Ongoing.Sentence(now))
		}
		if storm := rebalance.FindStorm(history, now); storm != nil {
			p.warn(g.Name + ": rebalance storm. " + storm.Sentence() + " " + storm.Advice())
		}
	}
}

// summarise says how much of the past the events cover. It reports whether the past could be read, as far as the budget goes.
func (p *eventPrinter) summarise(state *monitor.State) bool {
	past := state.Timeline.Past(state.Snapshot)
	if past == nil {
		return state.Snapshot.OffsetLog.Closed == ""
	}
	switch {
	case past.Partial() && len(p.names) == 0:
		p.warn(past.Sentence() + " (a named group is read further back)")
	case past.Span > 0:
		p.warn(past.Sentence())
	}
	if len(past.PolledOnly) > 0 {
		p.warn("the past of share and streams groups is not read: " + format.List(past.PolledOnly, 3))
	}
	if len(past.Unread) > 0 {
		p.warn("the past of " + format.List(past.Unread, 3) + " was not read within --timeout")
	}
	if len(past.Failed) > 0 {
		p.warn("the past of " + format.List(past.Failed, 3) + " could not be read")
	}
	return len(past.Unread)+len(past.Failed) == 0
}
