package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/recording/playback"
	"lagtop/internal/report"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/tui"
)

func (a *app) playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play [FILE] [GROUP...]",
		Short: "Open a recording in the monitor's screens",
		Long: `Open a recording in the monitor's screens, on GROUP if one is named. With no FILE
it opens what "serve --keep" has recorded of the cluster. It connects to nothing.
p pauses, . and , step, + and - change the speed, @ goes to a time, n to the
next event and f to the next finding.

With -o, or with no terminal on stdout, print what "describe" would have at the
end of the recording, or --at a time.`,
		Example: `  lagtop play night.rec
  lagtop play --context prod billing --at 03:12
  lagtop play night.rec --at -5m -o json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return needsFile(cmd, args)
		},
	}
	as := addOutputFlag(cmd, report.FormatTable, report.FormatJSON, report.FormatCSV)
	at := cmd.Flags().String("at", "", "go to this `time`: 03:12 or 2027-01-04T03:12:09 (UTC unless it names a zone), 5m from the start, -5m before the end")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		states, names, err := a.openFileOrCluster(cmd, args)
		if err != nil {
			return err
		}
		defer states.Close()
		onScreen := isTerminal(a.stdout) && !cmd.Flags().Changed("output")
		if onScreen && len(names) > 1 {
			return usagef("the screens open on one group only; -o table prints several")
		}
		index, chosen := states.Last(), cmd.Flags().Changed("at")
		if chosen {
			if index, err = states.Find(*at, time.UTC); err != nil {
				return usagef("--at: %w", err)
			}
			a.warn("at the refresh of " + refreshTime(states, index))
		}
		if !onScreen {
			return a.printRecorded(cmd.Context(), states, index, names, *as)
		}
		options := tui.Options{
			Cluster: tui.Cluster{Name: states.Cluster, Interval: states.Interval, Recorded: true},
			Monitor: noMonitor{}, States: func(func(*monitor.State) bool) {},
			Playback: tui.Playback{States: states},
			Report:   recordedReportKey(cmd.Context(), states.Copy()),
		}
		if chosen || states.IsFlight() {
			options.Playback.From, options.Playback.Paused = index, true
		}
		if len(names) > 0 {
			options.Group = names[0]
		}
		return tui.Run(cmd.Context(), a.stdout, options)
	}
	return cmd
}

func refreshTime(states *playback.States, index int) string {
	return format.LocalAndUTC(states.Time(index).Truncate(time.Second), time.Local)
}

// noMonitor ignores the screens' requests, which mean nothing to a recording.
type noMonitor struct{}

func (noMonitor) SetFocus(model.Focus) {}
func (noMonitor) Refresh()             {}

// printRecorded is describe for one refresh of a recording.
func (a *app) printRecorded(ctx context.Context, states *playback.States, index int, names []string, as report.Format) error {
	recorded, err := states.State(ctx, index)
	if err != nil {
		return err
	}
	state := playback.Select(recorded, names)
	if err := a.printState(state, listing{format: as, write: report.Describe}); err != nil {
		return err
	}
	if len(state.Groups) == 0 {
		a.warn("the recording has no groups at that time")
	}
	return nil
}
