package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/consume/stream"
	"lagtop/internal/report"
	"lagtop/model/consumer"
)

// streamFlags say how records are decoded and filtered, and how they are printed or processed.
type streamFlags struct {
	decodingFlags

	output        *report.Format
	layout, until string
	yes           bool
	// job has the flags that need no parsing.
	job stream.Job
}

const (
	formatRaw report.Format = "raw"

	maxWorkers, maxMembers = 1024, 64
)

func (f *streamFlags) bind(cmd *cobra.Command) {
	f.decodingFlags.bind(cmd)
	flags := cmd.Flags()
	f.output = addOutputFlag(cmd, report.FormatJSON, formatRaw)
	flags.StringVarP(&f.layout, "format", "f", "", "print each record as this `text`, with kcat's tokens: "+stream.Tokens)
	flags.StringVar(&f.until, "until", "", "stop before this `place`, as for --from; \"end\" is where the logs end now")
	flags.Int64VarP(&f.job.Limit, "count", "n", 0, "stop after this many records")
	flags.StringVar(&f.job.Exec, "exec", "", "run this shell `command` for each record, with the value on its stdin")
	flags.IntVar(&f.job.Retries, "retries", 3, "with --exec, how many more times to try a record that fails")
	flags.StringVar(&f.job.Park, "park", "", "with --exec, put a record that keeps failing in this `topic`, and go on")
	flags.IntVar(&f.job.Workers, "workers", 1, "with --exec, how many commands run at once, each on another partition")
	flags.IntVar(&f.job.Members, "members", 1, "with --join, how many members to be")
	flags.StringVar(&f.job.Forward, "forward", "", "with --join, copy the records to this `topic` and commit them, exactly once")
	flags.BoolVar(&f.yes, "yes", false, "with --forward, do not ask on a terminal")
	completeFlag(cmd, "until", cobra.FixedCompletions([]string{"end", "commit"}, cobra.ShellCompDirectiveNoFileComp))
}

// wanted reports whether a flag asks for the stream, even on a terminal.
func (*streamFlags) wanted(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"output", "format", "until", "count", "exec", "retries", "park", "workers", "members", "forward", "yes"}, cmd.Flags().Changed)
}

func (f *streamFlags) parse(cmd *cobra.Command) (job stream.Job, err error) {
	if err := f.check(cmd); err != nil {
		return job, err
	}
	job = f.job
	if !cmd.Flags().Changed("workers") {
		job.Workers = 0
	}
	if cmd.Flags().Changed("until") {
		until, err := consumer.ParseStart(f.until, time.Now(), time.UTC)
		if err != nil {
			return job, fmt.Errorf("--until: %w", err)
		}
		job.Until = &until
	}
	if *f.output == formatRaw {
		job.Layout = stream.Raw()
	} else if f.layout != "" {
		job.Layout, err = stream.ParseLayout(f.layout)
		if err != nil {
			return job, fmt.Errorf("--format: %w", err)
		}
	}
	job.Filter, err = f.parseFilter()
	return job, err
}

// check finds flags that are out of range, or that do not go together.
func (f *streamFlags) check(cmd *cobra.Command) error {
	flags := cmd.Flags()
	given := flags.Changed
	join, _ := flags.GetBool("join")
	if err := refuseEmpty(cmd, "format", "filter", "exec", "park", "forward"); err != nil {
		return err
	}
	ways := slices.DeleteFunc([]string{"output", "format", "exec", "forward"}, func(name string) bool { return !given(name) })
	if len(ways) > 1 {
		return fmt.Errorf("--%s and --%s each say what to do with a record; give one of them", ways[0], ways[1])
	}
	for _, name := range []string{"retries", "park", "workers"} {
		if given(name) && f.job.Exec == "" {
			return fmt.Errorf("--%s needs --exec", name)
		}
	}
	switch {
	case given("count") && f.job.Limit < 1:
		return errors.New("-n must be at least 1")
	case f.job.Retries < 0:
		return errors.New("--retries cannot be negative")
	case f.job.Workers < 1 || f.job.Workers > maxWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	case f.job.Members < 1 || f.job.Members > maxMembers:
		return fmt.Errorf("--members must be from 1 to %d", maxMembers)
	case given("members") && !join:
		return errors.New("--members needs --group and --join")
	case f.yes && f.job.Forward == "":
		return errors.New("--yes needs --forward")
	case f.job.Forward != "" && !join:
		return errors.New("--forward needs --group and --join, since the group's generation is what fences an earlier run")
	}
	return nil
}
