package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/kafka/rebuild"
	"lagtop/model"
	"lagtop/model/selector"
	"lagtop/model/suggest"
)

func (a *app) groupsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "groups [GROUP...]",
		Short: "Print one line for each group",
		Long: `Print one line for each group, the worst first.

A lag of "120+" is partial: some of the group's partitions have no commit or
could not be read. "?" is unknown. Where the offsets topic does not tell rates
and verdicts, --for does.`,
		Example: `  lagtop groups -b kafka-1:9092
  lagtop groups --match 'test-*' --idle-for 7d
  lagtop groups --for 15s -o csv`,
		ValidArgsFunction: a.completeGroups,
	}
	a.makeListing(cmd, report.Groups, a.addGroupFlags(cmd).selector)
	return cmd
}

func (a *app) describeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe {GROUP... | --all-groups}",
		Short: "Print groups' partitions, members and findings",
		Long: `Print groups' partitions, members and findings.

A named group is read even if no broker lists it. Where the offsets topic does
not tell rates and verdicts, --for does.`,
		Example: `  lagtop describe billing --for 15s
  lagtop describe --all-groups -o json`,
		ValidArgsFunction: a.completeGroups,
	}
	flags := a.addGroupFlags(cmd)
	a.makeListing(cmd, report.Describe, func(names []string) (selector.Selector, error) { return flags.required(cmd, names) })
	return cmd
}

// listing is a command that reads groups and prints them once.
type listing struct {
	groups selector.Selector
	span   time.Duration
	format report.Format
	write  func(io.Writer, report.Format, *monitor.State) error
	// commands are what a name that is no group may have been meant as.
	commands []string
}

func (a *app) makeListing(cmd *cobra.Command, write func(io.Writer, report.Format, *monitor.State) error, choose func([]string) (selector.Selector, error)) {
	format := addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
	span := addDurationFlag(cmd, "for", 0, "watch for this long first, to give rates and verdicts")
	cmd.Annotations = map[string]string{oneShotAnnotation: "true"}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := choose(args)
		if err != nil {
			return err
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return a.print(cluster, listing{groups: groups, span: *span, format: *format, write: write})
	}
}

// print reads the groups and prints them.
func (a *app) print(cluster *cluster, l listing) error {
	if l.span == 0 {
		setGCPercent(gcOneShot)
	} else {
		setGCPercent(gcDefault)
	}
	cluster.rebuild = rebuild.ForFindings(cluster.since, l.groups.Names)
	state, err := cluster.look(l.groups, l.span)
	if err != nil {
		return err
	}
	state = cluster.withoutUnknownGroups(state, l.commands)
	if err := a.printState(state, l); err != nil {
		return err
	}
	if len(state.Groups) == 0 {
		a.warn(l.groups.NoneError().Error())
	}
	return nil
}

// printState writes what could be read, then what could not, and fails if there is any of that.
func (a *app) printState(state *monitor.State, l listing) error {
	if len(state.Groups) > 0 || l.format != report.FormatTable {
		if err := l.write(a.stdout, l.format, state); err != nil {
			return err
		}
	}
	for _, problem := range state.Snapshot.Problems {
		a.warn(problem.Message)
	}
	if len(state.Snapshot.Problems) > 0 {
		return exitCode(exitFailure)
	}
	return nil
}

// withoutUnknownGroups turns each named group that does not exist into a problem
// that offers the nearest of the cluster's groups and the other names.
func (c *cluster) withoutUnknownGroups(state *monitor.State, others []string) *monitor.State {
	unknown := func(g monitor.Entry) bool { return g.Status == model.GroupNotFound }
	if !slices.ContainsFunc(state.Groups, unknown) {
		return state
	}
	names, _ := c.newAdmin().GroupNames(c.ctx) // without them there is just no hint
	known := slices.Concat(names, others)
	result, snapshot := *state, *state.Snapshot
	for _, g := range state.Groups {
		if unknown(g) {
			message := fmt.Sprintf("no group is named %q%s", g.Name, suggest.Hint(g.Name, known))
			snapshot.Problems = append(slices.Clip(snapshot.Problems), model.Problem{Message: message})
		}
	}
	result.Snapshot, result.Groups = &snapshot, slices.DeleteFunc(slices.Clone(state.Groups), unknown)
	return &result
}
