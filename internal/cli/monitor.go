package cli

import (
	"time"

	"github.com/spf13/cobra"

	"lagtop/kafka/rebuild"
	"lagtop/model"
	"lagtop/model/selector"
	"lagtop/tui"
)

// runMonitor opens the screens on the chosen groups of a cluster. A single name opens that group, and narrows nothing.
func (a *app) runMonitor(cmd *cobra.Command, first *cluster, groups selector.Selector, since time.Duration) error {
	var args []string
	if len(groups.Names) == 1 {
		args, groups.Names = groups.Names, nil
	}
	return a.eachCluster(cmd, first, func(c *cluster, clusters tui.Clusters) error {
		c.since, c.groups, groups.Names = since, groups, nil
		options := a.screenOptions(c, model.Focus{Named: args})
		options.Clusters = clusters
		options.Report = c.reportKey()
		c.keepPast(&options)
		if len(args) > 0 {
			options.Group, args = args[0], nil // the name means nothing on the next cluster
		}
		return tui.Run(c.ctx, a.stdout, options)
	})
}

// screenOptions wires the screens to a cluster.
func (a *app) screenOptions(c *cluster, focus model.Focus) tui.Options {
	c.rebuild = rebuild.ForWatch(c.since, func() { c.refresh() })
	monitor := c.newMonitor(live, focus)
	c.refresh = monitor.Refresh
	return tui.Options{
		Cluster: c.label(),
		Monitor: monitor,
		States:  monitor.Watch(c.ctx),
		Consume: a.consumeKeys(c),
		Repair:  a.repairKeys(c),
		Mutes:   tui.Mutes{Store: c.muteStore()},
	}
}
