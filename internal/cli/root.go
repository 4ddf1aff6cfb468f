// Package cli has lagtop's commands, and all the wiring between the other packages.
//
// Results go to stdout and everything else to stderr. A command returns an
// error and never prints it: [Run] does, and turns it into the exit code.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lagtop/internal/repair/confirmed"
	"lagtop/internal/report"
	"lagtop/internal/terminal/output"
	"lagtop/model/suggest"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	flags          sharedFlags
	// writes are those confirmed on screen, on any cluster.
	writes confirmed.Writes
}

// Run runs the command that args name until it is done or ctx ends, and returns the exit code.
// Once ctx has ended, it does not wait long for stdout or stderr to be read.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	setGCPercent(gcOneShot)
	a := &app{stdin: stdin, stdout: output.NewWriter(ctx, stdout), stderr: output.NewWriter(ctx, stderr)}
	root := a.rootCommand()
	if cmd, _, _ := root.Find(args); cmd.Annotations[oneShotAnnotation] == "" {
		setGCPercent(gcDefault)
	}
	root.SetArgs(args)
	started := noteStart(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !*started {
		err = usageError{err}
	}
	if failed := a.tellWrites(); failed && err == nil {
		err = exitCode(exitFailure)
	}
	return a.finish(cmd, err)
}

// Commands is the tree of commands and flags, to describe and not to run.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lagtop [GROUP...]",
		Short: "top for Kafka consumer groups",
		Long: `lagtop shows which Kafka consumer group is in trouble, why, and what fixes it.

With no command it opens the live monitor, on GROUP if one is named (write
"lagtop -- GROUP" if that is also a command). With no terminal on stdout it
prints what "groups" or "describe GROUP" would.`,
		Example: `  lagtop -b kafka-1:9092
  lagtop -b kafka-1:9092 billing
  lagtop demo`,
		Args:              noMistypedCommand,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		ValidArgsFunction: a.completeGroups,
	}
	format := addOutputFlag(root, report.FormatTable, report.FormatJSON, report.FormatCSV)
	since := addSinceFlag(root)
	flags := a.addGroupFlags(root)
	root.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := flags.selector(args)
		if err != nil {
			return err
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		if isTerminal(a.stdout) && !cmd.Flags().Changed("output") {
			return a.runMonitor(cmd, cluster, groups, *since)
		}
		if len(args) == 0 {
			return a.print(cluster, listing{format: *format, write: report.Groups, groups: groups})
		}
		return a.print(cluster, listing{format: *format, write: report.Describe, groups: groups, commands: commandNames(root)})
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	a.flags.bind(root)
	addCommands(root, "Watch:", a.demoCommand(), a.groupsCommand(), a.describeCommand(), a.eventsCommand(), a.checkCommand(), a.waitCommand(), a.serveCommand())
	addCommands(root, "Read records:", a.consumeCommand(), a.findCommand())
	addCommands(root, "Change (each only previews, unless it has --execute):", a.resetCommand(), a.undoCommand(), a.replayCommand(), a.deleteCommand())
	addCommands(root, "Keep and share:", a.reportCommand(), a.exportCommand(), a.recordCommand(), a.playCommand())
	root.AddCommand(a.doctorCommand())
	return root
}

// Help lists commands as they are added.
func init() { cobra.EnableCommandSorting = false }

func addCommands(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
		root.AddCommand(cmd)
	}
}

// noMistypedCommand takes several words for a command and its arguments, if the first is nearly a command's name.
func noMistypedCommand(root *cobra.Command, args []string) error {
	if len(args) <= 1 || root.ArgsLenAtDash() == 0 {
		return nil
	}
	if hint := suggest.Hint(args[0], commandNames(root)); hint != "" {
		return fmt.Errorf("unknown command %q%s", args[0], hint)
	}
	return nil
}

func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// isTerminal reports whether a stream of the process is a terminal.
func isTerminal(stream io.Writer) bool {
	file, ok := output.File(stream)
	return ok && term.IsTerminal(int(file.Fd()))
}
