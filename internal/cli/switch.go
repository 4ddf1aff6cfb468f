package cli

import (
	"github.com/spf13/cobra"

	"lagtop/tui"
)

// eachCluster calls show with the first cluster, and again with each that the user switches to.
func (a *app) eachCluster(_ *cobra.Command, first *cluster, show func(*cluster, tui.Clusters) error) error {
	return show(first, tui.Clusters{})
}

// label is how the screens describe the cluster.
func (c *cluster) label() tui.Cluster {
	return tui.Cluster{
		Name:     c.settings.Name,
		ReadOnly: c.settings.Connection.ReadOnly,
		Interval: c.settings.Interval,
		Advice:   "Name a cluster with lagtop -b HOST:PORT, or try lagtop demo, which needs none.",
	}
}
