package cli

import "github.com/spf13/cobra"

func (a *app) repairCommands() []*cobra.Command { return nil }
