package cli

import (
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/kafka/rebuild"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/selector"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [GROUP...]",
		Short: "Watch briefly, and give the findings as an exit code",
		Long: `Watch the named groups, or all, and give the findings as Nagios and Icinga expect
them: one line, then the details, and an exit code.

  0  ok
  1  warning
  2  critical
  3  unknown: data is missing, a group has not been seen for long enough to
     say, or the check itself failed

A warning or a critical finding wins over unknown. A named group is expected
to run, on its own schedule, so it is never taken for a leftover.`,
		Example: `  lagtop check billing
  lagtop check billing --max-lag 10000 --max-age 5m
  lagtop check --for 1m -o json`,
		Annotations:       map[string]string{failureCodeAnnotation: strconv.Itoa(int(report.CheckUnknown))},
		ValidArgsFunction: a.completeGroups,
	}
	format := addOutputFlag(cmd, report.FormatTable, report.FormatJSON)
	span := addDurationFlag(cmd, "for", 15*time.Second, "how long to watch")
	maxLag := cmd.Flags().Int64("max-lag", 0, "critical if a group has more than this many records to read")
	maxAge := addDurationFlag(cmd, "max-age", 0, "critical if an unread record has waited longer than this")
	minMembers := cmd.Flags().Int64("min-members", 0, "critical if a group has fewer members")
	maxSilence := addDurationFlag(cmd, "max-silence", 0, "warning if a group's topic has had no input for longer")
	flags := a.addGroupFlags(cmd)
	var clusterName string
	// Nagios shows only stdout.
	failed := func(err error) error {
		if *format == report.FormatTable {
			_ = report.CheckFailure(a.stdout, clusterName, err) // err matters more
		}
		return err
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return failed(explainFlagError(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		limits := diagnose.Limits{
			Pattern: "*", MustRun: len(names) > 0,
			MaxLag:     model.Maybe[int64]{Value: *maxLag, Known: cmd.Flags().Changed("max-lag")},
			MaxAge:     model.Maybe[time.Duration]{Value: *maxAge, Known: cmd.Flags().Changed("max-age")},
			MinMembers: model.Maybe[int64]{Value: *minMembers, Known: cmd.Flags().Changed("min-members")},
			MaxSilence: model.Maybe[time.Duration]{Value: *maxSilence, Known: cmd.Flags().Changed("max-silence")},
		}
		groups, err := flags.selector(names)
		if err != nil {
			return failed(err)
		}
		cluster, err := a.openForCheck(cmd, limits)
		if err != nil {
			return failed(err)
		}
		defer cluster.Close()
		clusterName = cluster.settings.Name
		state, err := cluster.watchForCheck(groups, *span)
		if err != nil {
			return failed(err)
		}
		return a.printCheck(clusterName, state, *format)
	}
	return cmd
}

func (a *app) openForCheck(cmd *cobra.Command, limits diagnose.Limits) (*cluster, error) {
	switch {
	case limits.MaxLag.Value < 0:
		return nil, usagef("--max-lag cannot be negative")
	case limits.MaxAge.Known && limits.MaxAge.Value == 0:
		return nil, usagef("--max-age must be above zero, such as 5m")
	case limits.MinMembers.Value < 0:
		return nil, usagef("--min-members cannot be negative")
	case limits.MaxSilence.Known && limits.MaxSilence.Value == 0:
		return nil, usagef("--max-silence must be above zero, such as 10m")
	}
	cluster, err := a.open(cmd)
	if err != nil {
		return nil, err
	}
	cluster.settings.Policy = slices.Concat(diagnose.Policy{limits}, cluster.settings.Policy)
	return cluster, nil
}

func (c *cluster) watchForCheck(groups selector.Selector, span time.Duration) (*monitor.State, error) {
	c.rebuild = rebuild.ForFindings(c.since, groups.Names)
	state, err := c.look(groups, span)
	if err != nil {
		return nil, err
	}
	if len(state.Groups) == 0 && len(state.Snapshot.Problems) == 0 && !groups.All() {
		return nil, groups.NoneError()
	}
	return c.withoutUnknownGroups(state, nil), nil
}

func (a *app) printCheck(cluster string, state *monitor.State, format report.Format) error {
	var err error
	if format == report.FormatJSON {
		err = report.Describe(a.stdout, format, state)
	} else {
		err = report.Check(a.stdout, cluster, state)
	}
	if status := report.CheckStatusOf(state); err == nil && status != report.CheckOK {
		return exitCode(status)
	}
	return err
}
