package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/consume"
	"lagtop/model"
	"lagtop/model/consumer"
)

func (a *app) consumeCommand() *cobra.Command {
	var flags sessionFlags
	var output streamFlags
	cmd := &cobra.Command{
		Use:   "consume [TOPIC[:PARTITIONS]...]",
		Short: "Read records, and commit by hand",
		Long: `Open the consume pane. With no terminal on stdout, or with -o, print the records.

There are three ways to read:
  TOPIC...           browses, with no group, and changes nothing
  --group G          starts at the group's commits, without joining it
  --group G --join   is a member, and reads what the group assigns

Nothing is committed unless you press C or A in the pane, or give --commit.`,
		Example: `  lagtop consume orders:0,3 --from "15m ago"
  lagtop consume --group billing
  lagtop consume --group audit --join --include 'orders\..*' -X session.timeout.ms=10000`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := a.open(cmd)
			if err != nil {
				return err
			}
			defer cluster.Close()
			options, err := flags.options(cluster, args)
			if err != nil {
				return err
			}
			inPane := isTerminal(a.stdout) && !output.wanted(cmd)
			if !inPane {
				return a.stream(cmd, cluster, &output, options, func(o *consume.Options) error { return consume.Resolve(cluster.ctx, cluster.conn, o, flags.join) })
			}
			return a.runPane(cluster, options, flags.join, &output)
		},
	}
	flags.bind(a, cmd)
	output.bind(cmd)
	return cmd
}

// sessionFlags choose what a session reads, and how.
type sessionFlags struct {
	group, include, from, commit string
	join, share                  bool
	settings                     []string
}

var commitModes = []string{string(consumer.Manual), string(consumer.Sync), string(consumer.Async), string(consumer.Auto)}

func (f *sessionFlags) bind(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.group, "group", "g", "", "read as this group, from its commits; with no topic, the topics that it reads")
	flags.BoolVar(&f.join, "join", false, "join the group as a member")
	flags.BoolVar(&f.share, "share", false, "with --join, stay beside an application's members, and take partitions from them")
	flags.StringVar(&f.include, "include", "", "read every topic whose whole name matches this `regexp`, also new ones")
	flags.StringVar(&f.from, "from", "", "start at this `place`: "+consumer.Places+"; a time with no zone is UTC")
	flags.StringVar(&f.commit, "commit", "", "the `mode` of committing: manual (the default), sync, async or auto")
	flags.StringArrayVarP(&f.settings, "property", "X", nil, "a Kafka consumer setting, as `key=value`; may be repeated")
	completeFlag(cmd, "group", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return a.completeGroups(cmd, nil, typed)
	})
	completeFlag(cmd, "commit", cobra.FixedCompletions(commitModes, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "from", cobra.FixedCompletions([]string{"beginning", "end", "commit"}, cobra.ShellCompDirectiveNoFileComp))
	var assignments []string
	for _, key := range consume.Keys() {
		assignments = append(assignments, key+"=")
	}
	completeFlag(cmd, "property", cobra.FixedCompletions(assignments, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
}

// sessionOptions are those of a session that no flag describes.
func (c *cluster) sessionOptions() (consume.Options, error) {
	settings, err := consume.FileSettings(c.settings.Consumer)
	if err != nil {
		err = fmt.Errorf("%s: %w", c.settings.File, err)
	}
	return consume.Options{Settings: settings, StateDir: c.settings.StateDir, Interval: c.settings.Interval}, err
}

// options lays the command line over the config file. It asks the cluster nothing: [consume.Resolve] does.
func (f *sessionFlags) options(c *cluster, topics []string) (consume.Options, error) {
	options, err := c.sessionOptions()
	if err != nil {
		return options, err
	}
	options.Group, options.Share = f.group, f.share
	for _, step := range []func(*consume.Options) error{f.readSettings, f.readCommit, f.readFrom} {
		if err := step(&options); err != nil {
			return options, usageError{err}
		}
	}
	if err := f.readTopics(&options, topics); err != nil {
		return options, usageError{err}
	}
	if f.join || options.Commit.Automatic() {
		_, err = c.conn.Writable()
	}
	return options, err
}

func (f *sessionFlags) readTopics(options *consume.Options, topics []string) (err error) {
	for _, text := range topics {
		selection, err := model.ParseSelection(text)
		if err != nil {
			return err
		}
		if f.join && selection.Partitions != nil {
			return fmt.Errorf("a member reads the partitions that its group assigns, so with --join write %s and not %s", selection.Topic, text)
		}
		options.Topics = append(options.Topics, selection)
	}
	if f.include != "" {
		options.Include, err = consume.Include(f.include)
		if err != nil {
			return fmt.Errorf("--include: %w", err)
		}
	}
	switch {
	case f.join && f.group == "":
		return errors.New("--join needs --group")
	case f.share && !f.join:
		return errors.New("--share needs --join")
	case len(topics) == 0 && f.include == "" && f.group == "":
		return errors.New("name a topic, or give --include or --group; see lagtop consume --help")
	}
	return nil
}

func (f *sessionFlags) readSettings(options *consume.Options) error {
	for _, assignment := range f.settings {
		key, value, found := strings.Cut(assignment, "=")
		if !found {
			return errors.New("-X takes key=value, and one of the -X settings has no value")
		}
		if err := options.Settings.Set(strings.TrimSpace(key), value); err != nil {
			return fmt.Errorf("-X: %w", err)
		}
	}
	return options.Settings.Validate()
}

// readCommit leaves the mode empty if the user named none.
func (f *sessionFlags) readCommit(options *consume.Options) error {
	mode := consumer.CommitMode(strings.ToLower(f.commit))
	switch {
	case mode != "" && !slices.Contains(commitModes, string(mode)):
		return fmt.Errorf("--commit cannot be %q: choose one of %s", f.commit, strings.Join(commitModes, ", "))
	case options.Settings.AutoCommit && mode != "" && mode != consumer.Auto:
		return fmt.Errorf("-X enable.auto.commit=true means --commit auto, which contradicts --commit %s", mode)
	case options.Settings.AutoCommit:
		mode = consumer.Auto
	}
	options.Commit = mode
	if mode.Automatic() && f.group == "" {
		return errors.New("committing needs --group")
	}
	return nil
}

func (f *sessionFlags) readFrom(options *consume.Options) (err error) {
	if f.from == "" {
		return nil
	}
	options.From, err = consumer.ParseStart(f.from, time.Now(), time.UTC)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	if options.From.Kind == consumer.AtCommit && f.group == "" {
		return errors.New("--from commit needs --group")
	}
	return nil
}
