package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/gate"
	"lagtop/internal/terminal/printable"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/goal"
)

func (a *app) waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait GROUP... --until caught-up|stable|empty",
		Short: "Wait until groups have caught up, are stable or are empty",
		Long: `Wait for groups, in a deploy script. Exit 0 when all are there, and 1 when --for
runs out. What is unknown is never reached.`,
		Example: `  lagtop wait billing --until stable --members 6 --for 5m`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || slices.Contains(args, "") {
				return usagef("name the groups to wait for")
			}
			return nil
		},
		ValidArgsFunction: a.completeGroups,
	}
	var conditions []goal.Condition
	cmd.Flags().Var(&listFlag[goal.Condition]{&conditions, goal.Conditions()}, "until", "the `condition`: caught-up, stable or empty")
	completeFlag(cmd, "until", cobra.FixedCompletions(words(goal.Conditions()), cobra.ShellCompDirectiveNoFileComp))
	limit := addDurationFlag(cmd, "for", 10*time.Minute, "give up after this long")
	members := cmd.Flags().Int("members", 0, "with at least this many members")
	maxLag := cmd.Flags().Int64("max-lag", 0, "caught up means at most this lag")
	maxAge := addDurationFlag(cmd, "max-age", 0, "caught up means no unread record older than this")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(conditions) != 1 {
			return usagef("say --until caught-up, --until stable or --until empty")
		}
		wanted := goal.Goal{
			Condition: conditions[0], Members: *members,
			MaxLag: model.Maybe[int64]{Value: *maxLag, Known: cmd.Flags().Changed("max-lag")},
			MaxAge: model.Maybe[time.Duration]{Value: *maxAge, Known: cmd.Flags().Changed("max-age")},
		}
		if err := checkGoal(wanted, *limit); err != nil {
			return err
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return a.wait(cluster, slices.Compact(slices.Sorted(slices.Values(names))), wanted, *limit)
	}
	return cmd
}

func checkGoal(g goal.Goal, limit time.Duration) error {
	switch {
	case g.Members < 0 || g.MaxLag.Value < 0:
		return usagef("--members and --max-lag cannot be negative")
	case g.Condition == goal.Empty && g.Members > 0:
		return usagef("an empty group has no --members")
	case g.Condition != goal.CaughtUp && (g.MaxLag.Known || g.MaxAge.Known):
		return usagef("--max-lag and --max-age go with --until caught-up")
	case g.Condition == goal.Stable && limit == 0:
		return usagef("a group must be watched for %s to be stable, so --for cannot be 0", format.Duration(goal.SettleTime))
	}
	return nil
}

func (a *app) wait(c *cluster, names []string, wanted goal.Goal, limit time.Duration) error {
	client, progress := c.newAdmin(), &waitProgress{app: a}
	report, err := (&gate.Gate{
		Goal: wanted, Groups: names, Limit: limit, Progress: progress.show,
		Monitor: c.newMonitor(thorough, model.Focus{Named: names, Only: true}), Admin: client, Records: fetch.NewReader(client.Pool()),
	}).Wait(c.ctx)
	progress.clear()
	state := strings.ReplaceAll(string(wanted.Condition), "-", " ")
	switch {
	case err != nil:
		return err
	case !report.Reached():
		return fmt.Errorf("not %s after %s\n%s", state, format.Duration(limit), strings.Join(report.Reasons(), "\n"))
	}
	_, err = fmt.Fprintln(a.stdout, printable.Text(format.List(names, 3)), format.Agree(len(names), "is", "are"), state)
	return err
}
