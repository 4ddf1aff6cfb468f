package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/repair/journal"
	"lagtop/internal/report"
	"lagtop/internal/terminal/printable"
	"lagtop/model/plan"
	"lagtop/model/selector"
)

func (a *app) undoCommand() *cobra.Command {
	var flags changeFlags
	var list bool
	var groups selector.Selector
	request := plan.Request{Mode: plan.Undo}
	cmd := &cobra.Command{
		Use:   "undo {GROUP | --change N [GROUP...]}",
		Short: "Take back the last change to a group's offsets",
		Long: `Put a group's offsets back as they were before lagtop last changed them, with
their metadata. An undo is a change too, so undoing again redoes.
Nothing is written without --execute.`,
		Example: `  lagtop undo billing --execute
  lagtop undo --change 12 --execute
  lagtop undo --list`,
		Args: func(_ *cobra.Command, args []string) error {
			groups.Names = args
			switch {
			case request.Number != 0 && !slices.Contains(args, ""):
			case list && len(args) == 0, len(args) == 1 && args[0] != "":
			default:
				return errors.New("name one group, or a change with --change; lagtop undo --list has the numbers")
			}
			return nil
		},
		ValidArgsFunction: a.completeGroups,
		RunE: func(cmd *cobra.Command, args []string) error {
			if list {
				return a.listChanges(cmd, args, *flags.format)
			}
			return a.change(cmd, request, groups, &flags)
		},
	}
	cmd.Flags().Var(&listFlag[string]{values: &groups.Except}, "except", "with --change: leave out this `group`")
	cmd.Flags().BoolVar(&list, "list", false, "list who changed what and when, for one group or for all")
	cmd.Flags().Var((*decimalFlag)(&request.Number), "change", "take back the change with this number, for all its groups unless some are named")
	cmd.Flags().BoolVar(&request.Force, "force", false, "undo although the group has moved since")
	flags.bind(cmd)
	cmd.MarkFlagsMutuallyExclusive("list", "execute")
	cmd.MarkFlagsMutuallyExclusive("list", "change")
	return cmd
}

// undoHint gives a command that is safe to paste: it names the change, and repeats the flags that chose
// its cluster and journal. Other flags are left out, since a proxy's URL or a command may hold a password.
func (a *app) undoHint(groups []string, change int) string {
	command, others := "lagtop undo", maps.Clone(a.flags.given)
	for _, name := range []string{"config", "context", "bootstrap-server", "command-config", "address-map", "state-dir"} {
		if text, given := others[name]; given {
			command += " --" + name + " " + printable.Argument(text)
			delete(others, name)
		}
	}
	command += fmt.Sprintf(" --change %d --execute", change)
	switch {
	case len(groups) > 1:
	case strings.HasPrefix(groups[0], "-"):
		command += " -- " + printable.Argument(groups[0])
	default:
		command += " " + printable.Argument(groups[0])
	}
	var also string
	if len(others) > 0 {
		also = ", add your --" + strings.Join(slices.Sorted(maps.Keys(others)), " and --") + " to"
	}
	return fmt.Sprintf("this is change %d in the journal; to take it back%s: %s", change, also, command)
}

func (a *app) listChanges(cmd *cobra.Command, groups []string, format report.Format) error {
	cluster, err := a.open(cmd)
	if err != nil {
		return err
	}
	defer cluster.Close()
	changes, err := cluster.newRepairer().Journal(cluster.ctx)
	if err != nil {
		return err
	}
	read := changes.Entries
	if len(groups) > 0 {
		read = func() ([]journal.Entry, []journal.Unreadable, error) { return changes.EntriesOf(groups[0]) }
	}
	entries, unreadable, err := read()
	if err != nil {
		return err
	}
	if err := report.Journal(a.stdout, format, entries); err != nil {
		return err
	}
	for _, problem := range unreadable {
		a.warn(problem.Error())
	}
	if len(unreadable) > 0 {
		return exitCode(exitFailure)
	}
	return nil
}
