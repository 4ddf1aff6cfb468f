package cli

import "github.com/spf13/cobra"

func (a *app) consumeCommands() []*cobra.Command { return nil }
