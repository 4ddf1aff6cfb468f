package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
	"lagtop/internal/terminal/printable"
	"lagtop/theme"
	"lagtop/tui"
)

// eachCluster calls show with the first cluster, and again with each that the
// user switches to. One is closed before the next is opened, and each has screens
// of its own, so no answer, membership or waiting change can cross.
func (a *app) eachCluster(cmd *cobra.Command, first *cluster, show func(*cluster, tui.Clusters) error) error {
	choices := a.clusterChoices(cmd.Context(), first.settings)
	current, at := first, slices.IndexFunc(choices, func(c clusterChoice) bool { return c.context == first.settings.Context })
	home, notice := at, ""
	for {
		next := -1
		clusters := tui.Clusters{Current: at, Notice: notice, Switch: func(index int) { next = index }}
		for _, choice := range choices {
			clusters.Choices = append(clusters.Choices, choice.ClusterChoice)
		}
		err := show(current, clusters)
		if err != nil || next < 0 {
			if current != first { // which its opener closes
				current.Close()
			}
			return err
		}
		current.Close()

		settings := first.settings
		if next != home {
			settings, err = a.flags.config.Switch(cmd.Context(), choices[next].context, a.prompt())
		}
		switch {
		case cmd.Context().Err() != nil:
			return nil
		case errors.Is(err, context.Canceled): // at the password prompt
			settings, notice = current.settings, ""
		case err != nil:
			settings, notice = current.settings, err.Error()
		default:
			at, notice = next, ""
		}
		current = newCluster(cmd.Context(), settings)
	}
}

type clusterChoice struct {
	tui.ClusterChoice
	// context is empty for a cluster that was named by its address.
	context string
}

// clusterChoices are the contexts, after the first cluster if that is not one of them.
func (a *app) clusterChoices(ctx context.Context, first config.Settings) []clusterChoice {
	var contexts []config.Context
	if a.flags.config != nil {
		contexts = a.flags.config.Contexts(ctx)
	}
	var choices []clusterChoice
	add := func(name, context, colour string, brokers []string, readOnly bool) {
		choices = append(choices, clusterChoice{tui.ClusterChoice{Name: name, Colour: theme.Colour(colour), Brokers: brokers, ReadOnly: readOnly}, context})
	}
	if first.Context == "" {
		add(first.Name, "", first.Color, first.Connection.Bootstrap, first.Connection.ReadOnly)
	}
	for _, c := range contexts {
		add(c.Name, c.Name, c.Color, c.Brokers, c.ReadOnly)
	}
	return choices
}

// label is how the screens describe the cluster.
func (c *cluster) label() tui.Cluster {
	label := tui.Cluster{
		Name:     c.settings.Name,
		Colour:   theme.Colour(c.settings.Color),
		ReadOnly: c.settings.Connection.ReadOnly,
		Interval: c.settings.Interval,
	}
	switch {
	case c.settings.Connection.Advice != "": // the error itself ends in it
	case c.settings.Context != "":
		label.Advice = "lagtop doctor --context " + printable.Argument(c.settings.Context) + " shows which step fails."
	default:
		label.Advice = "lagtop doctor, with the same flags, shows which step fails. Name another cluster with -b HOST:PORT, or try lagtop demo."
	}
	return label
}
