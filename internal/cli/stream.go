package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/consume"
	"lagtop/internal/consume/feed"
	"lagtop/internal/consume/stream"
	"lagtop/internal/terminal/output"
	"lagtop/model/consumer"
)

// stream prints or processes records. admit checks the options against the cluster, and plans a join if one was asked for.
func (a *app) stream(cmd *cobra.Command, c *cluster, flags *streamFlags, options consume.Options, admit func(*consume.Options) error) error {
	job, until, err := flags.job(cmd, &options)
	if err != nil {
		return usageError{err}
	}
	if job.Formats, err = c.formats(flags.formats); err != nil {
		return err
	}
	if err := admit(&options); err != nil {
		return err
	}
	if err := job.Formats.Check(options.Topics); err != nil {
		return err
	}
	if err := flags.openSink(c, &job, &options); err != nil {
		return err
	}
	job.Console = a.console(flags.exec != "")
	ctx, stop := job.Console.WatchOutput(c.ctx)
	defer stop()

	var bounds *feed.Bounds
	later := until != nil && until.Kind == consumer.AtTime && until.Time.After(time.Now())
	if until != nil && !later {
		if bounds, err = findBounds(ctx, c, &options, *until, job.Console); err != nil {
			return err
		}
	}
	source, err := feed.Open(ctx, c.conn, options, flags.members, bounds, func(note consumer.Note) { job.Console.Say(note.Text) })
	if err != nil {
		return err
	}
	if later {
		timer := time.AfterFunc(time.Until(until.Time), func() { source.Bound(findBounds(ctx, c, &options, *until, job.Console)) })
		defer timer.Stop()
	}
	tally, err := stream.Run(ctx, source, job)
	if err != nil {
		a.warn(err.Error())
		err = exitCode(exitFailure)
	}
	if c.ctx.Err() != nil && until != nil {
		job.Console.Say("interrupted before the end")
	}
	job.Console.Say(tally.String())
	return err
}

func findBounds(ctx context.Context, c *cluster, options *consume.Options, until consumer.Start, console *stream.Console) (*feed.Bounds, error) {
	bounds, err := feed.FindBounds(ctx, c.conn, options, until)
	if err != nil {
		return nil, fmt.Errorf("finding where to stop: %w", err)
	}
	for _, remark := range bounds.Remarks {
		console.Say(remark)
	}
	return bounds, nil
}

// console shows no progress on a terminal that commands write to, since they know nothing of it.
func (a *app) console(commands bool) *stream.Console {
	console := &stream.Console{Output: a.stdout, Messages: a.stderr, OutputIsTerminal: isTerminal(a.stdout)}
	if isTerminal(a.stderr) && os.Getenv("TERM") != "dumb" && (!commands || !console.OutputIsTerminal) {
		console.Progress, _ = output.File(a.stderr)
	}
	return console
}

// openSink gives a job that does not print its sink, which is closed with the cluster.
func (f *streamFlags) openSink(c *cluster, job *stream.Job, options *consume.Options) error {
	switch {
	case f.forward != "":
		forwarder, err := stream.OpenForwarder(c.ctx, c.conn, options, f.forward)
		if err != nil {
			return fmt.Errorf("--forward: %w", err)
		}
		c.onClose(forwarder.Close)
		job.Sink, options.Committer = forwarder, forwarder
	case f.exec != "":
		command := &stream.Command{Text: f.exec, Environment: c.settings.WithoutSecrets(os.Environ()), Group: options.Group, Retries: f.retries}
		if job.Sink = command; f.park != "" {
			var err error
			if command.Park, err = stream.OpenPark(c.ctx, c.conn, options, f.park); err != nil {
				return fmt.Errorf("--park: %w", err)
			}
			c.onClose(command.Park.Close)
		}
	}
	return nil
}
