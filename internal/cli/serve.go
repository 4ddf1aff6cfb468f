package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
	"lagtop/internal/exporter"
	"lagtop/internal/recording/flight"
	"lagtop/model/selector"
)

// serveFlags are what serve takes beside the choice of groups.
type serveFlags struct {
	listen, webConfig string
	metrics           exporter.Options
	keep              flight.Limits
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [GROUP...]",
		Short: "Serve lag and findings to Prometheus",
		Long: `Watch the named groups, or all, and serve /metrics and /healthz. It is always
read-only. Repeat --context to watch several clusters.`,
		Example: `  lagtop serve -b kafka-1:9092
  lagtop serve --context prod --context staging --keep 7d`,
		ValidArgsFunction: a.completeGroups,
	}
	f := &serveFlags{metrics: exporter.Options{Version: version()}, keep: flight.Limits{Bytes: 1 << 30}}
	compat := []exporter.Compat{exporter.KafkaExporter, exporter.KafkaLagExporter}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9308", "`address` to listen on")
	cmd.Flags().StringVar(&f.webConfig, "web.config.file", "", "Prometheus's web configuration `file`, for TLS and basic auth")
	cmd.Flags().BoolVar(&f.metrics.Partitions, "partitions", false, "add series for each partition")
	cmd.Flags().Var(&listFlag[exporter.Compat]{&f.metrics.Compat, compat}, "compat", "add the metrics of this `exporter`: kafka_exporter or kafka-lag-exporter")
	cmd.Flags().Var((*durationFlag)(&f.keep.Age), "keep", "record into the state directory for lagtop play, and keep this long")
	cmd.Flags().Var((*sizeFlag)(&f.keep.Bytes), "keep-size", "the most to keep of each cluster")
	completeFlag(cmd, "compat", cobra.FixedCompletions(words(compat), cobra.ShellCompDirectiveNoFileComp))
	flags := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		groups, err := flags.selector(names)
		if err != nil {
			return err
		}
		if err := f.check(cmd); err != nil {
			return err
		}
		clusters, err := a.settingsOfEachContext(cmd)
		if err != nil {
			return err
		}
		return a.serve(cmd.Context(), clusters, groups, f)
	}
	return cmd
}

func (f *serveFlags) check(cmd *cobra.Command) error {
	_, port, err := net.SplitHostPort(f.listen)
	switch {
	case err != nil || port == "":
		return usagef("--listen needs a host and a port, such as 127.0.0.1:9308, or :9308 for every interface")
	case cmd.Flags().Changed("keep") && f.keep.Age < time.Second:
		return usagef("--keep must be a second or more, such as 7d")
	case cmd.Flags().Changed("keep-size") && f.keep.Age == 0:
		return usagef("--keep-size needs --keep")
	}
	return nil
}

// settingsOfEachContext is [app.settings] for a command that takes --context more than once.
func (a *app) settingsOfEachContext(cmd *cobra.Command) ([]config.Settings, error) {
	names := slices.Compact(slices.Sorted(slices.Values(a.flags.contexts)))
	if len(names) <= 1 {
		settings, err := a.settings(cmd)
		return []config.Settings{settings}, err
	}
	loaded, err := config.Load(cmd.Context(), a.flags.given, os.Getenv)
	if err != nil {
		return nil, markUsage(err)
	}
	all, err := loaded.Several(cmd.Context(), names, a.prompt())
	return all, markUsage(err)
}

func (a *app) serve(ctx context.Context, clusters []config.Settings, groups selector.Selector, f *serveFlags) error {
	server, err := exporter.Listen(f.listen, f.webConfig)
	if err != nil {
		return err
	}
	defer server.Close()
	metrics, focus := exporter.New(f.metrics), groups.Focus()
	focus.AllPartitions = f.metrics.NeedsAllPartitions()

	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, settings := range clusters {
		settings.Connection.ReadOnly = true
		c := newCluster(ctx, settings)
		c.groups = groups
		recorder, err := c.newFlightRecorder(f.keep)
		if err != nil {
			c.Close()
			return err
		}
		served := metrics.AddCluster(settings.Name, time.Now(), recorder, func(line string) { a.warn(settings.Name + ": " + line) })
		watchers.Go(func() {
			defer c.Close()
			served.Follow(c.newMonitor(live, focus).Watch(c.ctx))
		})
	}
	a.warn(fmt.Sprintf("serving /metrics on %s; ctrl-c stops", server.Addr()))
	return server.Serve(ctx, metrics, a.stderr)
}

// newFlightRecorder returns nil if nothing is to be kept.
func (c *cluster) newFlightRecorder(limits flight.Limits) (*flight.Recorder, error) {
	if limits.Age == 0 {
		return nil, nil
	}
	dir, err := flight.Dir(c.settings.StateDir, c.settings.Name)
	if err != nil {
		return nil, err
	}
	return flight.NewRecorder(dir, c.recordingHeader(), limits)
}
