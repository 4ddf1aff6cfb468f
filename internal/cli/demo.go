package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lagtop/internal/demo"
	"lagtop/model/selector"
)

func (a *app) demoCommand() *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo [GROUP]",
		Short: "Try lagtop on an embedded cluster",
		Long: `Open the monitor on three embedded brokers, where the consumers of a small shop
are having a bad night. Nothing needs to be installed, and nothing is left behind.

  billing             is blocked on a bad record: v shows it, S skips it
  tracking            has one inside a batch: v, !, S, and P sends the rest back
  search-indexer      has a member that keeps leaving: e shows the rebalances
  thumbnails          is falling behind
  analytics-backfill  is catching up
  notifications       has more members than partitions
  payouts             is a batch job, and fine between its runs
  checkout            is healthy
  legacy-reports      is among the idle groups, which . lists: try commits,
                      resets and joining on it

The demo listens on loopback only, and uses none of your contexts or credentials.`,
		Example: `  lagtop demo
  lagtop demo --serve    # prints an address to give to "lagtop -b" in another terminal`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, flag := range []string{"bootstrap-server", "command-config", "context"} {
				if cmd.Flags().Changed(flag) {
					return usagef("the demo runs its own cluster, so it takes no --%s", flag)
				}
			}
			if serve && len(args) > 0 {
				return usagef("--serve shows nothing, so it takes no group")
			}
			d, err := demo.Start(cmd.Context())
			if err != nil {
				return err
			}
			defer d.Close()
			if !serve {
				return a.monitorDemo(cmd, d.Addr(), args)
			}
			if _, err := fmt.Fprintln(a.stdout, d.Addr()); err != nil {
				return err
			}
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "run only the cluster, and print its bootstrap address")
	return cmd
}

func (a *app) monitorDemo(cmd *cobra.Command, addr string, args []string) error {
	settings, err := a.localSettings("demo", addr)
	if err != nil {
		return err
	}
	settings.StateDir, err = os.MkdirTemp("", "lagtop-demo-")
	if err != nil {
		return fmt.Errorf("make a directory for the demo's journal: %w", err)
	}
	defer os.RemoveAll(settings.StateDir)
	cluster := newCluster(cmd.Context(), settings)
	defer cluster.Close()
	return a.runMonitor(cmd, cluster, selector.Selector{Names: args}, defaultSince)
}
