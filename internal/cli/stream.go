package cli

import (
	"os"

	"github.com/spf13/cobra"

	"lagtop/internal/consume"
	"lagtop/internal/consume/stream"
	"lagtop/internal/decode"
	"lagtop/internal/terminal/output"
)

// stream prints or processes records. resolve checks the options against the cluster, and plans a join if one was asked for.
func (a *app) stream(cmd *cobra.Command, c *cluster, flags *streamFlags, options consume.Options, resolve func(*consume.Options) error) error {
	job, err := flags.parse(cmd)
	if err == nil {
		err = job.Prepare(&options)
	}
	if err != nil {
		return usageError{err}
	}
	job.Console, job.Environment = a.console(job.Exec != ""), c.settings.WithoutSecrets(os.Environ())
	if !flags.yes && a.canAsk() {
		job.Confirm = func(question string) error { return a.ask(c.ctx, question) }
	}
	job.Formats, err = c.formats(flags.formats)
	if err != nil {
		return err
	}
	if err := resolve(&options); err != nil {
		return err
	}
	opened, err := stream.Open(c.ctx, c.conn, options, job)
	if err != nil {
		return err
	}
	defer opened.Close()
	summary, err := opened.Run()
	if err != nil {
		a.warn(err.Error())
		err = exitCode(exitFailure)
	}
	if c.ctx.Err() != nil && job.Until != nil {
		job.Console.Say("interrupted before the end")
	}
	job.Console.Say(summary.String())
	return err
}

// console shows no progress on a terminal that commands write to, since they know nothing of it.
func (a *app) console(commands bool) *stream.Console {
	console := &stream.Console{Output: a.stdout, Messages: a.stderr, OutputIsTerminal: isTerminal(a.stdout)}
	canRedraw, sharedWithCommands := isTerminal(a.stderr) && os.Getenv("TERM") != "dumb", commands && console.OutputIsTerminal
	if canRedraw && !sharedWithCommands {
		console.Progress, _ = output.File(a.stderr)
	}
	return console
}

// formats lays the flags' choice over the config file's. It reads files, and waits for no registry.
func (c *cluster) formats(flags decode.Choice) (*decode.Formats, error) {
	registry, err := c.settings.Registry(c.ctx)
	if err != nil {
		return nil, markUsage(err)
	}
	topics := map[string]decode.Choice{}
	for name, t := range c.settings.Topics {
		topics[name] = decode.Choice{Key: t.KeyFormat, Value: t.ValueFormat, ProtoPath: t.ProtoPath, Dir: t.Dir}
	}
	formats, err := decode.New(c.ctx, flags, topics, registry)
	if err != nil {
		return nil, usageError{err}
	}
	return formats, nil
}
