package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config/home"
	"lagtop/internal/monitor"
	"lagtop/internal/recording"
	"lagtop/internal/recording/recorder"
	"lagtop/kafka/rebuild"
	"lagtop/model/format"
	"lagtop/tui"
)

func (a *app) recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record FILE [GROUP...]",
		Short: "Keep what the monitor sees in a file, to play later",
		Long: `Keep what the monitor sees of the named groups, or of all, until ctrl-c or the
end of --for. It needs no terminal, and outlasts a cluster that goes away.
Findings and events are noted on stderr as they come.

FILE must be new, and only you can read it. It holds names, hosts, offsets and
times, but no record contents and no credentials. If lagtop is killed, the file
is good up to the last whole refresh.`,
		Example: `  lagtop record night.rec -b kafka-1:9092 --for 8h
  lagtop record billing.rec billing`,
		Args: needsFile,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeGroups(cmd, args, typed)
		},
	}
	span := addDurationFlag(cmd, "for", 0, "stop after this long")
	flags := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := flags.selector(args[1:])
		if err != nil {
			return err
		}
		if *span == 0 && cmd.Flags().Changed("for") {
			return usagef("--for must be more than zero")
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		cluster.groups = groups
		path := args[0]
		file, err := recording.Create(path, cluster.recordingHeader())
		if err != nil {
			return err
		}
		err = errors.Join(a.record(cluster, file, *span), file.Close())
		if file.Refreshes > 0 {
			a.warn(fmt.Sprintf("%s holds %s %s in %s bytes; lagtop play opens it",
				path, format.Number(file.Refreshes), format.Agree(file.Refreshes, "refresh", "refreshes"), format.Number(file.Bytes)))
		}
		return err
	}
	return cmd
}

func needsFile(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || args[0] == "" || args[0] == "-" {
		return fmt.Errorf("%s needs the name of a file", cmd.Name())
	}
	return nil
}

func (a *app) record(c *cluster, file *recording.Writer, span time.Duration) error {
	started := func(state *monitor.State) {
		a.warn(fmt.Sprintf("recording %s of %s every %s; ctrl-c stops", format.Count(len(state.Snapshot.GroupNames()), "group"), c.settings.Name, c.settings.Interval))
		c.warnOfLeftOut(state)
		for _, problem := range c.withoutUnknownGroups(state, nil).Snapshot.Problems {
			a.warn(problem.Message)
		}
	}
	c.rebuild = rebuild.ForWatch(c.since, func() {})
	watcher := c.newMonitor(live, c.groups.Focus())
	return recorder.Run(c.ctx, watcher, file, recorder.Options{Span: span, Started: started, Log: a.warn})
}

func (c *cluster) recordingHeader() recording.Header {
	return recording.Header{Cluster: c.settings.Name, Interval: c.settings.Interval, Policy: c.settings.Policy}
}

var notForFileNames = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// keepPast has the screens keep the refreshes that they show, for the key that saves them.
func (c *cluster) keepPast(options *tui.Options) {
	recent := recording.NewRecent(c.recordingHeader())
	options.States = recorder.Tee(options.States, recent)
	options.Past = tui.Past{
		Name: func(now time.Time) string {
			return fmt.Sprintf("lagtop-%.32s-%s.rec", notForFileNames.ReplaceAllString(c.settings.Name, "-"), now.Format("20060102-150405"))
		},
		Save: func(name string) (string, time.Duration, error) {
			path, err := typedPath(name)
			if err != nil {
				return "", 0, err
			}
			span, err := recent.Save(path)
			return path, span, err
		},
	}
}

// typedPath makes a name that no shell has seen absolute.
func typedPath(name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", errors.New("the file needs a name")
	}
	return filepath.Abs(home.Expand(name))
}
