package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lagtop/internal/config"
)

// sharedFlags are the flags that every command takes.
type sharedFlags struct {
	// given has the text of those on the command line, by name.
	given map[string]string
	// contexts has every --context, of which given has the last.
	contexts []string
	// config is what [app.settings] loaded, or nil.
	config *config.Config
}

func (f *sharedFlags) bind(root *cobra.Command) {
	f.given = map[string]string{}
	for _, flag := range config.Flags() {
		bound := &pflag.Flag{Name: flag.Name, Usage: flag.Help, DefValue: flag.Default, Value: sharedFlag{flag, f}}
		if flag.Name == "bootstrap-server" {
			bound.Shorthand = "b"
		}
		if flag.Toggle {
			bound.NoOptDefVal, bound.DefValue = "true", "false"
		}
		root.PersistentFlags().AddFlag(bound)
	}
	completeFlag(root, "context", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionSettingsTimeout)
		defer cancel()
		loaded, err := config.Load(ctx, f.given, os.Getenv)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return loaded.ContextNames(), cobra.ShellCompDirectiveNoFileComp
	})
	completeFlag(root, "sasl-mechanism", cobra.FixedCompletions(config.Mechanisms(), cobra.ShellCompDirectiveNoFileComp))
}

// sharedFlag only keeps its text. The flag library would quote a bad value, and a proxy's URL may hold a password.
type sharedFlag struct {
	config.Flag
	*sharedFlags
}

func (f sharedFlag) String() string { return f.given[f.Name] }

func (f sharedFlag) Type() string {
	if f.Toggle {
		return "bool"
	}
	return "text"
}

func (f sharedFlag) Set(text string) error {
	if earlier := f.given[f.Name]; f.List && earlier != "" {
		text = earlier + "," + text
	}
	if f.Name == "context" {
		f.contexts = append(f.contexts, text)
	}
	f.given[f.Name] = text
	return nil
}

// completionSettingsTimeout is how long the shell may wait for files and password commands.
const completionSettingsTimeout = 2 * time.Second

// settings resolves the flags, the environment and the files. It may ask for a
// password, but never for the shell's completion.
func (a *app) settings(cmd *cobra.Command) (settings config.Settings, err error) {
	ctx, ask := cmd.Context(), a.prompt()
	if isCompleting(cmd) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, completionSettingsTimeout)
		defer cancel()
		ask = nil
	}
	a.flags.config, err = config.Load(ctx, a.flags.given, os.Getenv)
	if err == nil {
		settings, err = a.flags.config.Settings(ctx, ask)
	}
	for _, warning := range settings.Warnings {
		a.warn(warning)
	}
	if log := settings.Connection.Log; log != nil {
		log.Debug("started", "version", version(), "command", cmd.CommandPath())
	}
	return settings, markUsage(err)
}

// localSettings are for a cluster of lagtop's own. They hold nothing from the config file, and no credentials.
func (a *app) localSettings(name, bootstrap string) (config.Settings, error) {
	loaded, err := config.LoadWithoutFile(a.flags.given, func(string) string { return "" })
	if err != nil {
		return config.Settings{}, markUsage(err)
	}
	return loaded.Local(name, []string{bootstrap})
}

func markUsage(err error) error {
	if invalid, ok := errors.AsType[*config.Error](err); ok && invalid.IsUsage() {
		return usageError{err}
	}
	return err
}

// isCompleting goes by cobra's hidden command, which it adds only when the shell calls it.
func isCompleting(cmd *cobra.Command) bool {
	for _, sibling := range cmd.Root().Commands() {
		if sibling.Name() == cobra.ShellCompRequestCmd {
			return true
		}
	}
	return false
}

// prompt is nil unless somebody is at the keyboard.
func (a *app) prompt() config.Prompt {
	keyboard, ok := a.stdin.(*os.File)
	if !ok || !isTerminal(keyboard) || !isTerminal(a.stderr) {
		return nil
	}
	return config.TerminalPrompt(keyboard, a.stderr)
}
