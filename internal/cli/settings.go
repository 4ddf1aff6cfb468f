package cli

import (
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
)

// sharedFlags are the flags that every command takes.
type sharedFlags struct {
	settings config.Settings
}

func (f *sharedFlags) bind(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringSliceVarP(&f.settings.Connection.Bootstrap, "bootstrap-server", "b", []string{"localhost:9092"}, "brokers to start from")
	flags.DurationVar(&f.settings.Interval, "interval", 2*time.Second, "time between refreshes")
	flags.DurationVar(&f.settings.Connection.Timeout, "timeout", 10*time.Second, "the longest that one broker may keep lagtop waiting")
	flags.BoolVar(&f.settings.Connection.ReadOnly, "read-only", false, "never join a group or change an offset")
	flags.StringVar(&f.settings.StateDir, "state-dir", "", "where the journal of offset changes is kept")
}

// settings resolves the flags, the environment and the files.
func (a *app) settings(*cobra.Command) (config.Settings, error) {
	settings := a.flags.settings
	settings.Name = settings.Connection.Bootstrap[0]
	settings.Connection.ClientID = "lagtop"
	return settings, nil
}
