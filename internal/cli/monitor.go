package cli

import (
	"time"

	"github.com/spf13/cobra"

	"lagtop/model"
	"lagtop/tui"
)

// runMonitor opens the screens on a cluster, and on the group in args if there is one.
func (a *app) runMonitor(cmd *cobra.Command, first *cluster, args []string, since time.Duration) error {
	return a.eachCluster(cmd, first, func(c *cluster, clusters tui.Clusters) error {
		c.since = since
		options := a.screenOptions(c, model.Focus{Named: args})
		options.Clusters = clusters
		c.keepPast(&options)
		if len(args) > 0 {
			options.Group, args = args[0], nil // the name means nothing on the next cluster
		}
		return tui.Run(c.ctx, a.stdout, options)
	})
}

// screenOptions wires the screens to a cluster.
func (a *app) screenOptions(c *cluster, focus model.Focus) tui.Options {
	monitor := c.newMonitor(live, focus)
	return tui.Options{
		Cluster: c.label(),
		Monitor: monitor,
		States:  monitor.Watch(c.ctx),
		Consume: a.consumeKeys(c),
		Repair:  a.repairKeys(c),
	}
}
