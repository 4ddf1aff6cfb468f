package cli

import "github.com/spf13/cobra"

func (a *app) eventsCommands() []*cobra.Command { return nil }
