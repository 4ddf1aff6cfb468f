package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config/home"
	"lagtop/internal/monitor"
	"lagtop/internal/recording/playback"
	"lagtop/internal/report"
	"lagtop/internal/report/postmortem"
	"lagtop/kafka/rebuild"
	"lagtop/model"
	"lagtop/model/selector"
	"lagtop/tui"
)

const defaultReportSpan = 2 * time.Hour

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report GROUP...",
		Short: "Write up what happened to groups, for a post-mortem",
		Long: `Write up what happened to groups: start, peak and end, a chart, the timeline, and
what is not known. The past is rebuilt from Kafka, so nothing need have watched.`,
		Example: `  lagtop report billing --since 6h > billing.md
  lagtop report billing --recording night.rec -o json`,
		ValidArgsFunction: a.completeGroups,
	}
	as := addOutputFlag(cmd, report.FormatMarkdown, report.FormatJSON)
	since := addDurationFlag(cmd, "since", defaultReportSpan, "how far back to go; a recorded file is taken whole without it")
	path := cmd.Flags().String("recording", "", "read this `file` and not the cluster")
	flags := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := flags.required(cmd, args)
		switch {
		case err != nil:
			return err
		case *since < time.Second:
			return usagef("--since must be at least 1s, such as 2h")
		case cmd.Flags().Changed("recording") && *path == "":
			return usagef("--recording needs the name of a file")
		}
		if *path == "" {
			cluster, err := a.open(cmd)
			if err != nil {
				return err
			}
			defer cluster.Close()
			r, state, err := cluster.report(groups, *since)
			if err != nil {
				return err
			}
			return a.printReport(r, cluster.withoutUnknownGroups(state, nil), groups, *as)
		}
		states, err := a.openRecording(cmd, *path)
		if err != nil {
			return err
		}
		defer states.Close()
		span := model.Maybe[time.Duration]{Value: *since, Known: cmd.Flags().Changed("since")}
		r, state, err := reportRecorded(cmd.Context(), states, states.Last(), groups, span)
		if err != nil {
			return err
		}
		return a.printReport(r, state, groups, *as)
	}
	return cmd
}

func (a *app) printReport(r *postmortem.Report, state *monitor.State, groups selector.Selector, as report.Format) error {
	err := a.printState(state, listing{format: as, write: r.Write})
	if len(state.Groups) == 0 && err == nil {
		a.warn(groups.NoneError().Error())
	}
	if closed := state.Snapshot.OffsetLog.Closed; closed != "" && !r.Recorded && len(state.Groups) > 0 {
		a.warn("the past comes from " + model.OffsetsTopic + ", which cannot be read: " + closed)
	}
	return err
}

// report reads the groups' present and rebuilds their past.
func (c *cluster) report(groups selector.Selector, since time.Duration) (*postmortem.Report, *monitor.State, error) {
	c.since, c.wholeTimeline = since, true
	c.rebuild = rebuild.ForReport(since, max(c.conn.Timeout(), time.Minute), groups.AllowsName)
	state, err := c.look(groups, 0)
	if err != nil {
		return nil, nil, err
	}
	r := c.newReport(state, since)
	for i := range state.Groups {
		r.Add(state, state.Groups[i].Current())
	}
	return r, state, nil
}

func (c *cluster) newReport(state *monitor.State, since time.Duration) *postmortem.Report {
	now := state.Snapshot.Time
	return postmortem.New(postmortem.Options{Cluster: c.settings.Name, From: now.Add(-since), To: now, Zone: time.Local})
}

// reportRecorded goes through a recording up to a refresh. Without a span it takes all of one file.
func reportRecorded(ctx context.Context, states *playback.States, last int, groups selector.Selector, span model.Maybe[time.Duration]) (*postmortem.Report, *monitor.State, error) {
	options := postmortem.Options{Cluster: states.Cluster, Recorded: true, To: states.Time(last), Zone: time.Local}
	if !span.Known && states.IsFlight() {
		span = model.Some(defaultReportSpan)
	}
	if span.Known {
		options.From = options.To.Add(-span.Value)
	}
	r := postmortem.New(options)
	var state *monitor.State
	for i := min(states.At(options.From), last); i <= last; i++ {
		if state != nil && states.BeginsRun(i) {
			r.BeginRun(states.Time(i - 1))
		}
		var err error
		if state, err = states.State(ctx, i); err != nil {
			return nil, nil, err
		}
		for j := range state.Groups {
			if g := state.Groups[j].Current(); groups.AllowsName(g.Name) {
				r.Add(state, g)
			}
		}
	}
	return r, playback.Select(state, groups.Names).Choose(groups), nil
}

// reportKey writes the command's report, with what the screens have watched since now.
func (c *cluster) reportKey() tui.Report {
	began := time.Now()
	return reportKey(func(w io.Writer, shown *monitor.State, group string) error {
		since, groups := max(c.since, defaultReportSpan), selector.Selector{Names: []string{group}}
		own := newCluster(c.ctx, c.settings)
		defer own.Close()
		r, state, err := own.report(groups, since)
		if err != nil { // what has been watched is then all the more worth keeping
			state = playback.Select(shown, groups.Names)
			r = c.newReport(state, since)
		}
		r.AddWatch(shown, shown.Group(group), began)
		return r.Write(w, report.FormatMarkdown, state)
	})
}

// recordedReportKey writes the report on a recording up to the refresh on screen. states must not be the player's.
func recordedReportKey(ctx context.Context, states *playback.States) tui.Report {
	return reportKey(func(w io.Writer, shown *monitor.State, group string) error {
		r, state, err := reportRecorded(ctx, states, states.At(shown.Snapshot.Time), selector.Selector{Names: []string{group}}, model.Maybe[time.Duration]{})
		if err != nil {
			return err
		}
		return r.Write(w, report.FormatMarkdown, state)
	})
}

func reportKey(write func(w io.Writer, shown *monitor.State, group string) error) tui.Report {
	return tui.Report{
		Name: func(group string, now time.Time) string {
			return fmt.Sprintf("lagtop-%.48s-%s.md", notForFileNames.ReplaceAllString(group, "-"), now.Format("20060102-150405"))
		},
		Save: func(name string, shown *monitor.State, group string) (string, error) {
			path, err := typedPath(name)
			if err != nil {
				return "", err
			}
			var text bytes.Buffer
			if err := write(&text, shown, group); err != nil {
				return "", err
			}
			return path, home.WriteNew(path, text.Bytes())
		},
	}
}
