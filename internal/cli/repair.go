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
	"lagtop/model"
	"lagtop/model/plan"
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

// oneGroup accepts exactly one group's name.
func oneGroup(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("name one group: lagtop %s", cmd.Use)
	}
	return nil
}

// change previews a request and, with --execute, applies it.
func (a *app) change(cmd *cobra.Command, request plan.Request, flags *changeFlags) error {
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
		Request: request, Execute: flags.execute, MaxWait: time.Duration(flags.wait), Progress: a.warn,
		Previewed: func(p *plan.Plan) error { return report.Preview(forPeople, p) },
	})
	if unknown, ok := errors.AsType[*repair.UnknownGroupError](err); ok && unknown.Name == request.Group && cmd.Flags().Lookup("create") != nil {
		return fmt.Errorf("%w\nadd --create to make a new group of that name", err)
	}
	if err != nil {
		return err
	}
	// A closed stdout must not hide that offsets were changed.
	printErr := a.printResult(forPeople, flags, result)
	return cmp.Or(a.concludeChange(result, flags), printErr)
}

func (a *app) printResult(forPeople io.Writer, flags *changeFlags, result repair.Result) error {
	if result.Outcome != nil {
		if err := report.Outcome(forPeople, result.Outcome); err != nil {
			return err
		}
	}
	switch {
	case flags.export && result.Failure == nil:
		_, err := io.WriteString(a.stdout, plan.FormatFile(result.Plan.Targets()))
		return err
	case *flags.format != report.FormatTable:
		return report.Change(a.stdout, *flags.format, result.Plan, result.Outcome, result.Failure)
	}
	return nil
}

// concludeChange says what the user can do next, and gives the command's error.
func (a *app) concludeChange(result repair.Result, flags *changeFlags) error {
	p, outcome := result.Plan, result.Outcome
	switch {
	case result.Failure != nil:
		return a.explainFailure(result.Failure, time.Duration(flags.wait))
	case outcome != nil:
		if outcome.Changed() {
			a.warn(a.undoHint(p.Group, outcome.Entry))
		}
		if !outcome.Complete() {
			return exitCode(exitFailure)
		}
	case !p.WritesNothing():
		for _, refusal := range p.Refusals() {
			a.warn(refusal.Text + "\n" + remedy(refusal.Cause))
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
		return reason
	case waited > 0 && refusal.Cause.Transient():
		return fmt.Errorf("no offset was changed: after %s, %w", waited, reason)
	default:
		return fmt.Errorf("no offset was changed: %w\n%s", reason, remedy(refusal.Cause))
	}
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
		Use:   "delete GROUP",
		Short: "Delete a group, or its offsets on a topic",
		Long: `Delete a group that has no members, or with --topic its offsets on a topic
that no member reads. The offsets go in the journal first, so "lagtop undo"
brings them back. Nothing is written without --execute.`,
		Example: `  lagtop delete billing-old --execute
  lagtop delete billing --topic refunds --execute`,
		Args:              oneGroup,
		ValidArgsFunction: a.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Group = args[0]
			return a.change(cmd, request, &flags)
		},
	}
	a.addTopicFlag(cmd, &request.Topics, "delete only the offsets on this topic, or on some of its partitions; may be repeated")
	flags.bind(cmd)
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var topics []model.Selection
	cmd := &cobra.Command{
		Use:   "export GROUP",
		Short: "Print a group's offsets as the CSV that reset and Kafka's own tool read",
		Long: `Print a group's committed offsets as topic,partition,offset with no header:
the file that "lagtop reset --from-file" and kafka-consumer-groups.sh read.
The group may be running.`,
		Example:           "  lagtop export billing > billing.csv",
		Args:              oneGroup,
		ValidArgsFunction: a.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := a.open(cmd)
			if err != nil {
				return err
			}
			defer cluster.Close()
			commits, incomplete, err := cluster.newRepairer().Export(cluster.ctx, args[0], topics)
			if err != nil {
				return err
			}
			if _, err := io.WriteString(a.stdout, plan.FormatFile(commits)); err != nil {
				return err
			}
			switch {
			case incomplete:
				return errors.New("the export is incomplete: the group also reads topics that you may not describe")
			case len(commits) == 0:
				return fmt.Errorf("group %q has no such offsets to export", args[0])
			}
			return nil
		},
	}
	a.addTopicFlag(cmd, &topics, "export only this topic, or some of its partitions; may be repeated")
	return cmd
}
