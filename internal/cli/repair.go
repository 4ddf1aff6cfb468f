package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/repair"
	"lagtop/internal/report"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
	"lagtop/model/selector"
)

// newRepairer returns a repairer that closes with the cluster.
func (c *cluster) newRepairer() *repair.Repairer {
	repairer := repair.New(c.conn, repair.Options{StateDir: c.settings.StateDir, Interval: c.settings.Interval})
	c.onClose(repairer.Close)
	return repairer
}

// changeFlags are shared by the commands that change offsets.
type changeFlags struct {
	execute bool
	export  bool
	wait    durationFlag
	format  *report.Format
}

func (f *changeFlags) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.execute, "execute", false, "make the change; without this it is only previewed")
	cmd.Flags().Bool("dry-run", false, "only preview the change, which is the default")
	cmd.Flags().Var(&f.wait, "wait", "hold the change for up to this long, and make it the moment that the group is empty")
	cmd.MarkFlagsMutuallyExclusive("execute", "dry-run")
	f.format = addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
}

// isOneName reports whether a command line has the name of one group, and nothing else that chooses.
func isOneName(groups selector.Selector) bool {
	others := groups
	others.Names = nil
	return len(groups.Names) == 1 && others.All()
}

// chosen is the groups for a change or an export.
func (c *cluster) chosen(groups selector.Selector) repair.Groups {
	return repair.Groups{Selector: groups, Look: func(groups selector.Selector) (names []string, err error) {
		state, err := c.look(groups, 0)
		if err != nil {
			return nil, err
		}
		for _, g := range state.Groups {
			names = append(names, g.Name)
		}
		return names, nil
	}}
}

// change previews a request to some groups and, with --execute, applies it.
func (a *app) change(cmd *cobra.Command, request plan.Request, groups selector.Selector, flags *changeFlags) error {
	cluster, err := a.open(cmd)
	if err != nil {
		return err
	}
	defer cluster.Close()
	// A program gets one document on stdout, at the end; a person reads the preview first in any case.
	forPeople := a.stdout
	if flags.export || *flags.format != report.FormatTable {
		forPeople = a.stderr
	}
	result, err := cluster.newRepairer().Run(cluster.ctx, repair.Command{
		Request: request, Groups: cluster.chosen(groups), Execute: flags.execute, MaxWait: time.Duration(flags.wait), Progress: a.warn,
		Previewed: func(plans plan.Plans) error { return report.Preview(forPeople, plans) },
	})
	if _, unknown := errors.AsType[*repair.UnknownGroupError](err); unknown && cmd.Flags().Lookup("create") != nil {
		err = fmt.Errorf("%w\nadd --create to make a new group of that name", err)
	}
	if _, several := errors.AsType[*plan.GroupErrors](err); several {
		return fmt.Errorf("no offset was changed: %w%s", err, howToLeaveOut(err))
	}
	if err != nil {
		return err
	}
	// A closed stdout must not hide that offsets were changed.
	printErr := a.printResult(forPeople, flags, result, isOneName(groups))
	return cmp.Or(a.concludeChange(result, flags), printErr)
}

func (a *app) printResult(forPeople io.Writer, flags *changeFlags, result repair.Result, oneName bool) error {
	if result.Outcomes != nil {
		if err := report.Outcome(forPeople, result.Outcomes); err != nil {
			return err
		}
	}
	switch {
	case flags.export && result.Failure == nil:
		targets := map[string]model.Commits{}
		for _, p := range result.Plans {
			targets[p.Group] = p.Targets()
		}
		return a.printOffsets(targets, oneName)
	case *flags.format != report.FormatTable:
		return report.Change{Plans: result.Plans, Outcomes: result.Outcomes, Failure: result.Failure, OneGroup: oneName}.Write(a.stdout, *flags.format)
	}
	return nil
}

// concludeChange says what the user can do next, and gives the command's error.
func (a *app) concludeChange(result repair.Result, flags *changeFlags) error {
	plans, outcomes := result.Plans, result.Outcomes
	switch {
	case result.Failure != nil:
		return a.explainFailure(result.Failure, time.Duration(flags.wait))
	case outcomes != nil:
		if outcomes.Changed() {
			a.warn(a.undoHint(plans.Groups(), outcomes.Entry()))
		}
		if !outcomes.Complete() {
			return exitCode(exitFailure)
		}
	case len(plans.Writing()) > 0:
		for _, obstacle := range []error{plans.PendingChoice(), plans.Running()} {
			if refusal, refused := errors.AsType[*plan.Refusal](obstacle); refused {
				a.warn(obstacle.Error() + "\n" + remedy(refusal.Cause) + howToLeaveOut(obstacle))
			}
		}
		a.warn("this is a preview; add --execute to make the change")
	}
	return nil
}

func (a *app) explainFailure(failure error, waited time.Duration) error {
	leftover, reason := plan.SplitLeftover(failure)
	if leftover != "" {
		a.warn(leftover)
	}
	switch refusal, refused := errors.AsType[*plan.Refusal](reason); {
	case !refused:
		a.warn("no offset was changed")
		return fmt.Errorf("%w%s", reason, howToLeaveOut(reason))
	case waited > 0 && refusal.Cause.Transient():
		return fmt.Errorf("no offset was changed: after %s, %w%s", waited, reason, howToLeaveOut(reason))
	default:
		return fmt.Errorf("no offset was changed: %w\n%s%s", reason, remedy(refusal.Cause), howToLeaveOut(reason))
	}
}

// howToLeaveOut is a further line for an error about some of a change's groups, and otherwise empty.
func howToLeaveOut(err error) string {
	const maxFlags = 20
	errs, several := errors.AsType[*plan.GroupErrors](err)
	switch {
	case !several || len(errs.Groups) == errs.Total:
		return ""
	case len(errs.Groups) > maxFlags:
		return "\nto leave them out, choose more narrowly, as with --state empty or --reads TOPIC, or add --except GROUP for each"
	}
	text := "\nto leave " + format.Agree(len(errs.Groups), "it", "them") + " out, add"
	for _, group := range errs.Groups {
		text += " --except " + printable.Argument(group)
	}
	return text
}

func remedy(cause plan.Cause) string {
	switch cause {
	case plan.SkipsUnread:
		return "add --rewind-only to leave those partitions alone, or --allow-skip to skip the records"
	case plan.MovedSince:
		return "add --force to undo it all the same"
	case plan.ChangedByAnother:
		return "run this again if it is still wanted"
	}
	return "the group must be stopped first; --wait 10m holds the change and makes it the moment that it is"
}

func (a *app) deleteCommand() *cobra.Command {
	var flags changeFlags
	request := plan.Request{Mode: plan.Delete}
	cmd := &cobra.Command{
		Use:   "delete GROUP...",
		Short: "Delete groups, or their offsets on a topic",
		Long: `Delete groups that have no members, or with --topic their offsets on a topic
that no member reads. The offsets go in the journal first, so "lagtop undo"
brings them back. Nothing is written without --execute.`,
		Example: `  lagtop delete billing-old --execute
  lagtop delete --match 'test-*' --idle-for 7d
  lagtop delete billing --topic refunds --execute`,
		ValidArgsFunction: a.completeGroups,
	}
	choice := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := choice.required(cmd, args)
		if err != nil {
			return err
		}
		return a.change(cmd, request, groups, &flags)
	}
	a.addTopicFlag(cmd, &request.Topics, "delete only the offsets on this topic, or on some of its partitions; may be repeated")
	flags.bind(cmd)
	return cmd
}
