package stream

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/consume"
	"lagtop/internal/consume/feed"
	"lagtop/kafka/conn"
	"lagtop/model/consumer"
)

// Open checks the job against the cluster, and starts reading. options must have passed
// [Job.Prepare] and [consume.Resolve]. The caller must run the stream, and then close it.
func Open(ctx context.Context, cluster *conn.Cluster, options consume.Options, job Job) (*Stream, error) {
	if err := job.Formats.Check(options.Topics); err != nil {
		return nil, err
	}
	s := &Stream{
		Job: job, committing: options.Commit.Automatic() || job.Forward != "",
		maxPollRecords: int64(options.Settings.MaxPollRecords), warned: map[string]bool{},
	}
	err := s.openSink(ctx, cluster, &options)
	if err == nil {
		err = s.openFeed(ctx, cluster, options)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the sink's connections.
func (s *Stream) Close() {
	for _, release := range slices.Backward(s.closers) {
		release()
	}
}

func (s *Stream) onClose(release func()) { s.closers = append(s.closers, release) }

func (s *Stream) openSink(ctx context.Context, cluster *conn.Cluster, options *consume.Options) error {
	switch {
	case s.Forward != "":
		forwarder, err := openForwarder(ctx, cluster, options, s.Forward)
		if err != nil {
			return fmt.Errorf("--forward: %w", err)
		}
		s.onClose(forwarder.Close)
		s.sink, options.Committer = forwarder, forwarder
		return s.announceForward(ctx, cluster, options.Group)
	case s.Park != "":
		park, err := OpenPark(ctx, cluster, options, s.Park)
		if err != nil {
			return fmt.Errorf("--park: %w", err)
		}
		s.onClose(park.Close)
		s.sink = &command{group: options.Group, park: park}
	case s.Exec != "":
		s.sink = &command{group: options.Group}
	default:
		s.sink = &printer{layout: s.Layout}
	}
	return nil
}

func (s *Stream) openFeed(ctx context.Context, cluster *conn.Cluster, options consume.Options) (err error) {
	ctx, stop := s.Console.watchOutput(ctx)
	s.signalled = ctx
	s.onClose(stop)

	// The offsets at a time in the future can only be found when it has come.
	endsLater := s.Until != nil && s.Until.Kind == consumer.AtTime && s.Until.Time.After(time.Now())
	var bounds *feed.Bounds
	if s.Until != nil && !endsLater {
		if bounds, err = s.findBounds(ctx, cluster, &options); err != nil {
			return err
		}
	}
	s.feed, err = feed.Open(ctx, cluster, options, s.Members, bounds, func(note consumer.Note) { s.Console.Say(note.Text) })
	if err == nil && endsLater {
		timer := time.AfterFunc(time.Until(s.Until.Time), func() { s.feed.Bound(s.findBounds(ctx, cluster, &options)) })
		s.onClose(func() { timer.Stop() })
	}
	return err
}

func (s *Stream) findBounds(ctx context.Context, cluster *conn.Cluster, options *consume.Options) (*feed.Bounds, error) {
	bounds, err := feed.FindBounds(ctx, cluster, options, *s.Until)
	if err != nil {
		return nil, fmt.Errorf("finding where to stop: %w", err)
	}
	for _, remark := range bounds.Remarks {
		s.Console.Say(remark)
	}
	return bounds, nil
}
