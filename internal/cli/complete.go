package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/terminal/printable"
	"lagtop/kafka/admin"
)

// completionTimeout keeps a cluster that is down from hanging the shell.
const completionTimeout = 3 * time.Second

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // only a misspelt or repeated flag name
	}
}

// completeGroups offers the cluster's group names.
func (a *app) completeGroups(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.complete(cmd, args, typed, (*admin.Client).GroupNames)
}

// completeTopics offers the cluster's topic names.
func (a *app) completeTopics(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return a.complete(cmd, args, typed, (*admin.Client).TopicNames)
}

func (a *app) complete(cmd *cobra.Command, args []string, typed string, list func(*admin.Client, context.Context) ([]string, error)) ([]string, cobra.ShellCompDirective) {
	cluster, err := a.open(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer cluster.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	names, err := list(cluster.newAdmin(), ctx)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, typed) || slices.Contains(args, name) || printable.Text(name) != name
	}), cobra.ShellCompDirectiveNoFileComp
}
