package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/repair/replay"
	"lagtop/internal/report"
	"lagtop/model/plan"
)

// replayFlags are those of the command replay.
type replayFlags struct {
	request  plan.ReplayRequest
	decoding decodingFlags
	execute  bool
	format   *report.Format
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay {--from-file FILE | --from-topic TOPIC}",
		Short: "Send skipped or parked records back",
		Long: `Send records back to the partitions that they came from. Every group that reads
the topic gets them. A replay cannot be undone, and sends no record twice.`,
		Example: `  lagtop replay --from-file skipped.jsonl --except orders/3:330 --execute`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("replay takes no arguments; name the records with --from-file or --from-topic")
			}
			return refuseEmpty(cmd, "from-file", "from-topic", "to", "filter")
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.replay(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.request.From.File, "from-file", "", "a `file` that --keep or the key S saved")
	flags.StringVar(&f.request.From.Topic, "from-topic", "", "a `topic` of --park, or a dead-letter topic of Connect or Spring")
	flags.StringVar(&f.request.To, "to", "", "send them to this `topic` instead")
	flags.Var((*recordRangesFlag)(&f.request.Only), "only", "send only these; may be repeated")
	flags.Var((*recordRangesFlag)(&f.request.Except), "except", "leave these out; may be repeated")
	flags.BoolVar(&f.request.Again, "again", false, "also send what an earlier replay sent")
	f.decoding.bind(cmd)
	flags.BoolVar(&f.execute, "execute", false, "send them; without this it is only previewed")
	flags.Bool("dry-run", false, "only preview, which is the default")
	f.format = addOutputFlag(cmd, report.FormatTable, report.FormatJSON)
	cmd.MarkFlagsOneRequired("from-file", "from-topic")
	cmd.MarkFlagsMutuallyExclusive("from-file", "from-topic")
	cmd.MarkFlagsMutuallyExclusive("execute", "dry-run")
	completeFlag(cmd, "from-topic", a.completeTopics)
	completeFlag(cmd, "to", a.completeTopics)
	return cmd
}

// newReplayer returns a replayer that closes with the cluster.
func (c *cluster) newReplayer(options replay.Options) *replay.Replayer {
	options.StateDir = c.settings.StateDir
	replayer := replay.New(c.conn, options)
	c.onClose(replayer.Close)
	return replayer
}

func (a *app) replay(cmd *cobra.Command, f *replayFlags) error {
	c, err := a.open(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	if _, err := c.conn.Writable(); err != nil && f.execute {
		return err
	}
	wanted, err := f.decoding.parseFilter()
	if err != nil {
		return usageError{err}
	}
	formats, err := c.formats(f.decoding.formats)
	if err != nil {
		return err
	}
	replayer := c.newReplayer(replay.Options{Filter: wanted, Formats: formats})
	p, err := replayer.Preview(c.ctx, f.request, a.warn)
	if err != nil {
		return err
	}
	forPeople := a.stdout
	if *f.format == report.FormatJSON {
		forPeople = a.stderr
	}
	if err := report.ReplayPreview(forPeople, p); err != nil {
		return err
	}
	var outcome *plan.ReplayOutcome
	var printErr error
	switch {
	case f.execute:
		if outcome, err = replayer.Apply(c.ctx, p, a.warn); err != nil {
			a.warn("no record was sent")
			return err
		}
		printErr = report.ReplayOutcome(forPeople, outcome)
	case p.Count() > 0:
		a.warn("this is a preview; add --execute to send the records")
	}
	if *f.format == report.FormatJSON {
		printErr = cmp.Or(printErr, report.ReplayJSON(a.stdout, p, outcome))
	}
	if outcome != nil && !outcome.Complete() {
		return exitCode(exitFailure)
	}
	return printErr
}

// refuseEmpty keeps an empty variable in a script from turning into another kind of run.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// recordRangesFlag takes ranges one by one, or with commas between them.
type recordRangesFlag []plan.RecordRange

func (*recordRangesFlag) Type() string   { return "T/P:OFFSET[-LAST]" }
func (*recordRangesFlag) String() string { return "" }

func (f *recordRangesFlag) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		parsed, err := plan.ParseRecordRange(field)
		if err != nil {
			return err
		}
		*f = append(*f, parsed)
	}
	return nil
}
