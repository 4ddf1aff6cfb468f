package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lagtop/model/format"
	"lagtop/model/plan"
)

// resetFlags are those of Kafka's own tool, and a few more.
type resetFlags struct {
	changeFlags
	request                          plan.Request
	earliest, latest, current        bool
	datetime                         string
	duration                         durationFlag
	allTopics, rewindOnly, allowSkip bool
}

// resetModes are the flags that say where to, of which exactly one is given.
func resetModes() map[string]plan.Mode {
	return map[string]plan.Mode{
		"to-earliest": plan.ToEarliest, "to-latest": plan.ToLatest, "to-current": plan.ToCurrent,
		"to-offset": plan.ToOffset, "shift-by": plan.ShiftBy, "to-datetime": plan.ToTime, "by-duration": plan.ToTime,
		"from-file": plan.FromFile, "to-group": plan.ToGroup,
	}
}

func (a *app) resetCommand() *cobra.Command {
	var f resetFlags
	cmd := &cobra.Command{
		Use:   "reset GROUP...",
		Short: "Preview, and with --execute make, a change to groups' offsets",
		Long: `Move a group's committed offsets. The flags mean what they do in
kafka-consumer-groups.sh --reset-offsets, with one difference: a time that the
group has not reached yet would skip unread records, so that needs
--rewind-only or --allow-skip.

Nothing is written without --execute, and the group must be stopped first. The
old offsets go in the journal, so "lagtop undo" takes the change back.`,
		Example: `  lagtop reset billing --all-topics --by-duration 15m
  lagtop reset billing --topic orders:3 --shift-by 1 --park orders.parked --wait 10m --execute
  lagtop reset billing-v2 --create --to-group billing --execute`,
		ValidArgsFunction: a.completeGroups,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	a.addTopicFlag(cmd, &f.request.Topics, "a topic to change, or some of its partitions; may be repeated")
	flags.BoolVar(&f.allTopics, "all-topics", false, "every partition that the group has committed")
	flags.BoolVar(&f.earliest, "to-earliest", false, "to the start of the log")
	flags.BoolVar(&f.latest, "to-latest", false, "to the end of the log")
	flags.BoolVar(&f.current, "to-current", false, "to the commit, or to the end where there is none")
	flags.Var((*decimalFlag)(&f.request.Number), "to-offset", "to this offset, kept within the log")
	flags.Var((*decimalFlag)(&f.request.Number), "shift-by", "forward or, if negative, back by this many offsets")
	flags.StringVar(&f.datetime, "to-datetime", "", "to the first record of this `time` or later: 2027-01-04T03:12:00, UTC unless a zone is given")
	flags.Var(&f.duration, "by-duration", "to this long ago: 15m or PT15M")
	flags.StringVar(&f.request.Source, "from-file", "", "to the offsets in a `file` of lagtop's or another tool's")
	flags.StringVar(&f.request.Source, "to-group", "", "to the offsets of another `group`")
	flags.BoolVar(&f.rewindOnly, "rewind-only", false, "with a time: leave alone the partitions that have not reached it")
	flags.BoolVar(&f.allowSkip, "allow-skip", false, "with a time: move those partitions forward, past unread records")
	flags.StringVar(&f.request.Keep.Topic, "park", "", "first copy the records that are skipped to this existing `topic`")
	flags.StringVar(&f.request.Keep.File, "keep", "", "first copy the records that are skipped to this new `file`")
	flags.BoolVar(&f.request.Create, "create", false, "allow a group that does not exist yet")
	flags.BoolVar(&f.export, "export", false, "print the new offsets as CSV, for --from-file")
	f.bind(cmd)
	choice := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := choice.required(cmd, args)
		if err := cmp.Or(err, f.resolve(cmd)); err != nil {
			return err
		}
		return a.change(cmd, f.request, groups, &f.changeFlags)
	}
	for _, pair := range [][]string{{"topic", "all-topics"}, {"rewind-only", "allow-skip"}, {"park", "keep"}, {"export", "output"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	completeFlag(cmd, "to-group", a.completeGroups)
	completeFlag(cmd, "park", a.completeTopics)
	return cmd
}

// resolve completes the request.
func (f *resetFlags) resolve(cmd *cobra.Command) (err error) {
	request := &f.request
	var chosen []string
	for name, mode := range resetModes() {
		if flag := cmd.Flags().Lookup(name); flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true") {
			chosen, request.Mode = append(chosen, "--"+name), mode
		}
	}
	slices.Sort(chosen)
	for _, name := range []string{"park", "keep", "from-file", "to-group"} {
		// An unset shell variable must not turn a park into a plain skip.
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s needs a name, and was given an empty one", name)
		}
	}
	switch {
	case len(chosen) == 0:
		return usagef("say where to: --to-earliest, --to-latest, --to-current, --to-offset, --shift-by, --to-datetime, --by-duration, --from-file or --to-group")
	case len(chosen) > 1:
		return usagef("%s cannot be combined", strings.Join(chosen, " and "))
	case len(request.Topics) == 0 && !f.allTopics && request.Source == "":
		return usagef("say which partitions: --topic orders, --topic orders:0,1 or --all-topics")
	case request.Mode != plan.ToTime && (f.rewindOnly || f.allowSkip):
		return usagef("--rewind-only and --allow-skip go with --to-datetime or --by-duration")
	case f.rewindOnly:
		request.Forward = plan.RewindOnly
	case f.allowSkip:
		request.Forward = plan.AllowSkip
	}

	switch chosen[0] {
	case "--to-datetime":
		request.Time, err = format.ParseInstant(f.datetime, time.UTC)
		if err != nil {
			return usagef("--to-datetime: %w", err)
		}
	case "--by-duration":
		request.Time = time.Now().Add(-time.Duration(f.duration))
	}
	return nil
}
