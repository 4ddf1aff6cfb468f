package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/consume/find"
	"lagtop/internal/consume/stream"
	"lagtop/internal/report"
	"lagtop/model"
	"lagtop/model/consumer"
)

// findFlags are those of the command find.
type findFlags struct {
	key, contains, from, until string
	headers                    []string
	decoding                   decodingFlags
	format                     *report.Format
}

func (a *app) findCommand() *cobra.Command {
	var f findFlags
	cmd := &cobra.Command{
		Use:   "find TOPIC[:PARTITIONS]...",
		Short: "Find records, and see which groups have committed past them",
		Long: `List the records that meet every condition, in order of time, and where each
group that reads the topic stands. Exit 1 if none does, or a part was not read.`,
		Example:           `  lagtop find orders --key 4711 --from "2h ago"`,
		ValidArgsFunction: a.completeTopics,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := f.request(cmd, args)
			if err != nil {
				return usageError{err}
			}
			return a.find(cmd, &f, request)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.key, "key", "", "the whole `key`, as decoded")
	flags.StringArrayVar(&f.headers, "header", nil, "a header, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&f.contains, "contains", "", "`text` in the key, the value or a header's value")
	f.decoding.bind(cmd)
	flags.StringVar(&f.from, "from", "beginning", "start at this `place`, as for consume")
	flags.StringVar(&f.until, "until", "end", "stop before this `place`")
	f.format = addOutputFlag(cmd, report.FormatTable, report.FormatJSON)
	cmd.MarkFlagsOneRequired("key", "header", "contains", "filter")
	return cmd
}

// maxHitBytes is the memory for a command's hits, which must all be in before any is printed in order.
const maxHitBytes = 256 << 20

func (f *findFlags) request(cmd *cobra.Command, topics []string) (request find.Request, err error) {
	if len(topics) == 0 {
		return request, errors.New("name a topic: lagtop find TOPIC --key KEY")
	}
	query := find.Query{Key: model.Maybe[string]{Value: f.key, Known: cmd.Flags().Changed("key")}, Contains: f.contains}
	request = find.NewRequest(nil, query, maxHitBytes)
	var errs [4]error
	errs[0] = refuseEmpty(cmd, "contains", "filter")
	request.Filter, errs[1] = f.decoding.parseFilter()
	request.From, errs[2] = parsePlace("from", f.from)
	request.Until, errs[3] = parsePlace("until", f.until)
	err = errors.Join(errs[:]...)
	for _, text := range topics {
		selection, parseErr := model.ParseSelection(text)
		request.Topics, err = append(request.Topics, selection), errors.Join(err, parseErr)
	}
	for _, text := range f.headers {
		header, parseErr := find.ParseHeader(text)
		request.Headers, err = append(request.Headers, header), errors.Join(err, parseErr)
	}
	return request, err
}

// parsePlace reads a place for a reader with no group.
func parsePlace(flag, text string) (consumer.Start, error) {
	place, err := consumer.ParseStart(text, time.Now(), time.UTC)
	switch {
	case err != nil:
		return place, fmt.Errorf("--%s: %w", flag, err)
	case place.Kind == consumer.AtCommit:
		return place, fmt.Errorf("--%s cannot be a commit, since find reads as no group", flag)
	}
	return place, nil
}

func (a *app) find(cmd *cobra.Command, f *findFlags, request find.Request) error {
	c, err := a.open(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	options, err := c.sessionOptions()
	if err != nil {
		return err
	}
	formats, err := c.formats(f.decoding.formats)
	if err != nil {
		return err
	}
	finder, console := find.New(c.conn, options, formats), a.console(false)
	search := finder.Start(c.ctx, request)
	status := watchSearch(search, console)
	if status.Err != nil {
		return status.Err
	}
	if hits := search.Hits(); len(hits) > 0 {
		found := c.traceHits(finder, hits)
		write := found.WriteText
		if *f.format == report.FormatJSON {
			write = found.WriteJSON
		}
		if err := write(a.stdout); err != nil {
			return err
		}
		if why := found.Trace.Readers.Incomplete; why != "" {
			a.warn("more groups may read these records, since " + why)
		}
	}
	for _, caveat := range status.Caveats() {
		a.warn(caveat)
	}
	c.warnIfThrottled()
	a.warn(status.Summary())
	if status.Matched == 0 || !status.Complete() {
		return exitCode(exitFailure)
	}
	return nil
}

// watchSearch shows progress until the search has ended.
func watchSearch(search *find.Search, console *stream.Console) find.Status {
	defer console.Status("")
	began, ticks := time.Now(), time.NewTicker(250*time.Millisecond)
	defer ticks.Stop()
	for said := 0; ; {
		select {
		case <-search.Done():
		case <-ticks.C:
		}
		status := search.Status()
		for ; said < len(status.Notes); said++ {
			console.Say(status.Notes[said])
		}
		if status.Ended {
			return status
		}
		line := status.Progress(time.Since(began))
		if status.Matched > 0 {
			line += "; ctrl-c lists the matches"
		}
		console.Status(line)
	}
}

// traceHits looks at the groups that read the hits' topics. After ctrl-c it does so briefly.
func (c *cluster) traceHits(finder *find.Finder, hits []find.Hit) *find.Report {
	ctx := c.ctx
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
	}
	found := &find.Report{Hits: hits, Trace: finder.Trace(ctx, hits)}
	if names := found.Trace.GroupNames(); len(names) > 0 {
		// Without a state, the standings lack only rates and the resets that others have made.
		found.State, _ = c.newMonitor(thorough, model.Focus{Named: names, Only: true}).After(ctx, 0)
	}
	found.Now = time.Now()
	return found
}
