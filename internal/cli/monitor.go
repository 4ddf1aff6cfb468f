package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// runMonitor opens the screens on a cluster, and on the group in args if there is one.
func (a *app) runMonitor(*cobra.Command, *cluster, []string) error {
	return errors.New("the monitor is not built yet")
}
