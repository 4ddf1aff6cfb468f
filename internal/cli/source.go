package cli

import (
	"context"

	"lagtop/internal/monitor"
	"lagtop/kafka/probe"
	"lagtop/model"
)

// pace says whether a monitor favours being on time or being complete.
type pace int

const (
	// live refreshes on time, and lets what is slow arrive in a later refresh.
	live pace = iota
	// thorough waits, up to the timeout, for everything that a single answer should hold.
	thorough
)

// newMonitor returns a monitor of the cluster. Its connections close with the cluster.
func (c *cluster) newMonitor(pace pace, focus model.Focus) *monitor.Monitor {
	patience := c.settings.Interval / 4
	if pace == thorough {
		patience = c.conn.Timeout()
	}
	heads := probe.New(c.conn, probe.Options{Patience: patience, Thorough: pace == thorough})
	c.onClose(heads.Close)
	source := annotatedSource{c.newPoller(patience), []annotator{heads}}
	return monitor.New(source, focus, monitor.Options{Interval: c.settings.Interval, Policy: c.settings.Policy})
}

// annotator adds to a snapshot what it can learn in time. No failure of its own fails a refresh.
type annotator interface {
	Annotate(ctx context.Context, snapshot *model.Snapshot, focus model.Focus)
}

type annotatedSource struct {
	monitor.Source
	annotators []annotator
}

func (s annotatedSource) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	snapshot, err := s.Source.Read(ctx, focus)
	if err != nil {
		return nil, err
	}
	for _, a := range s.annotators {
		a.Annotate(ctx, snapshot, focus)
	}
	return snapshot, nil
}
