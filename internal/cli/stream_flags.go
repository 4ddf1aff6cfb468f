package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/consume"
	"lagtop/internal/consume/stream"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/internal/report"
	"lagtop/model/consumer"
)

// streamFlags say how records are decoded and filtered, and how they are printed or processed.
type streamFlags struct {
	formats decode.Choice
	filter  string

	output                    *report.Format
	layout, until             string
	count                     int64
	exec, park, forward       string
	retries, workers, members int
}

const (
	formatRaw report.Format = "raw"

	mostWorkers, mostMembers = 1024, 64
	// mostPrinters is as many as one output can keep busy.
	mostPrinters = 4
)

func (f *streamFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.formats.Key, "key-format", "", "read keys in this `format`; see --value-format")
	flags.StringVar(&f.formats.Value, "value-format", "", "read values in this `format`: "+formatsHelp())
	flags.StringArrayVar(&f.formats.ProtoPath, "proto-path", nil, "look for a .proto file's imports in this `directory`; may be repeated")
	flags.StringVar(&f.filter, "filter", "", "keep the records for which this jq `expression` holds, as in '.value.total > 100'")
	for _, name := range []string{"key-format", "value-format"} {
		completeFlag(cmd, name, cobra.FixedCompletions(decode.Names(), cobra.ShellCompDirectiveDefault))
	}

	f.output = addOutputFlag(cmd, report.FormatJSON, formatRaw)
	flags.StringVarP(&f.layout, "format", "f", "", "print each record as this `text`, with kcat's tokens: "+stream.Tokens)
	flags.StringVar(&f.until, "until", "", "stop before this `place`, as for --from; \"end\" is where the logs end now")
	flags.Int64VarP(&f.count, "count", "n", 0, "stop after this many records")
	flags.StringVar(&f.exec, "exec", "", "run this shell `command` for each record, with the value on its stdin")
	flags.IntVar(&f.retries, "retries", 3, "with --exec, how many more times to try a record that fails")
	flags.StringVar(&f.park, "park", "", "with --exec, put a record that keeps failing in this `topic`, and go on")
	flags.IntVar(&f.workers, "workers", 1, "with --exec, how many commands run at once, each on another partition")
	flags.IntVar(&f.members, "members", 1, "with --join, how many members to be")
	flags.StringVar(&f.forward, "forward", "", "with --join, copy the records to this `topic` and commit them, exactly once")
	completeFlag(cmd, "until", cobra.FixedCompletions([]string{"end", "commit"}, cobra.ShellCompDirectiveNoFileComp))
}

// wanted reports whether a flag asks for the stream, even on a terminal.
func (*streamFlags) wanted(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"output", "format", "until", "count", "exec", "retries", "park", "workers", "members", "forward"}, cmd.Flags().Changed)
}

// parseFilter is nil for none.
func (f *streamFlags) parseFilter() (*filter.Filter, error) {
	if f.filter == "" {
		return nil, nil
	}
	return filter.Parse(f.filter)
}

// job is all that needs no cluster. It settles the commit mode. until is nil for a stream without end.
func (f *streamFlags) job(cmd *cobra.Command, options *consume.Options) (job stream.Job, until *consumer.Start, err error) {
	if err := f.check(cmd, options); err != nil {
		return job, nil, err
	}
	options.Commit = cmp.Or(options.Commit, consumer.Manual)
	// Commands are slow, and their workers need a partition each.
	options.Bulk = f.exec == ""
	job = stream.Job{Workers: 1, Limit: f.count, Batch: int64(options.Settings.MaxPollRecords), Committing: options.Commit != consumer.Manual || f.forward != ""}
	if job.Filter, err = f.parseFilter(); err != nil {
		return job, nil, err
	}
	if cmd.Flags().Changed("until") {
		place, err := consumer.ParseStart(f.until, time.Now(), time.UTC)
		if err != nil {
			return job, nil, fmt.Errorf("--until: %w", err)
		}
		if until = &place; place.Kind == consumer.AtCommit && options.Group == "" {
			return job, nil, errors.New("--until commit needs --group")
		}
	}
	switch {
	case f.forward != "":
	case f.exec != "":
		if job.Workers = f.workers; !cmd.Flags().Changed("workers") {
			job.Workers = f.members
		}
	default:
		printer := new(stream.Printer)
		if job.Sink = printer; f.count == 0 {
			job.Workers = min(runtime.GOMAXPROCS(0), mostPrinters)
		}
		if *f.output == formatRaw {
			printer.Layout = stream.Raw()
		} else if f.layout != "" {
			if printer.Layout, err = stream.ParseLayout(f.layout); err != nil {
				return job, nil, fmt.Errorf("--format: %w", err)
			}
		}
	}
	return job, until, nil
}

func (f *streamFlags) check(cmd *cobra.Command, options *consume.Options) error {
	flags := cmd.Flags()
	given := flags.Changed
	join, _ := flags.GetBool("join")
	// An empty variable in a script must not turn into another kind of run.
	for _, name := range []string{"format", "filter", "exec", "park", "forward"} {
		if given(name) && flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	ways := slices.DeleteFunc([]string{"output", "format", "exec", "forward"}, func(name string) bool { return !given(name) })
	if len(ways) > 1 {
		return fmt.Errorf("--%s and --%s each say what to do with a record; give one of them", ways[0], ways[1])
	}
	for _, name := range []string{"retries", "park", "workers"} {
		if given(name) && f.exec == "" {
			return fmt.Errorf("--%s needs --exec", name)
		}
	}
	switch {
	case given("count") && f.count < 1:
		return errors.New("-n must be at least 1")
	case f.retries < 0:
		return errors.New("--retries cannot be negative")
	case f.workers < 1 || f.workers > mostWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case f.members < 1 || f.members > mostMembers:
		return fmt.Errorf("--members must be from 1 to %d", mostMembers)
	case given("members") && !join:
		return errors.New("--members needs --group and --join")
	case f.members > 1 && options.Settings.InstanceID != "":
		return errors.New("--members cannot share one group.instance.id")
	case f.forward == "":
	case !join:
		return errors.New("--forward needs --group and --join, since the group's generation is what fences an earlier run")
	case options.Commit != "":
		return errors.New("--forward commits by itself, with each transaction; leave out --commit")
	case options.From.Kind != consumer.AtCommit && options.From.Kind != consumer.AtBeginning:
		return errors.New("--forward goes on from the group's commits; move them with lagtop reset in place of --from")
	case !options.Settings.Fetch.ReadCommitted:
		return errors.New("--forward with read_uncommitted would turn aborted records into real ones")
	case options.From.Kind == consumer.AtBeginning: // which only a partition without a commit can honour
		options.From, options.Settings.Reset = consumer.Start{}, consume.Earliest
	}
	return nil
}
