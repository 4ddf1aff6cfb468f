package postmortem

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/internal/report/markdown"
	"lagtop/model/format"
	"lagtop/model/incident"
)

// figures are the list below the story.
func (a *account) figures() (items []markdown.Words) {
	add := func(label, text string) {
		if text != "" {
			items = append(items, slices.Concat(markdown.Label(label), markdown.Text(text)))
		}
	}
	peak := "unknown"
	if highest := incident.Highest(a.curve.Samples); highest != nil {
		peak = records(highest.Total) + " at " + a.when(highest)
	}
	if a.episode == nil {
		add("Peak", peak)
	} else {
		add("Start", a.startTime()+a.oldestWritten())
		add("Peak", records(a.episode.Peak.Total)+" at "+a.when(a.episode.Peak))
		add("End", a.endTime())
		add("Also behind", a.otherEpisodes())
	}
	add("Worst delay", a.delayFigure())
	moved := incident.CountMoved(a.events)
	add("Skipped", a.movedFigure(moved.Skipped))
	add("Read twice", a.movedFigure(moved.ReadTwice))
	add("Deleted unread", a.lostFigure())
	for i := range a.g.Findings {
		if f := &a.g.Findings[i]; a.g.Alarming() && i < 3 {
			add("At the end", f.Severity.String()+", "+f.Kind.Label()+": "+f.Sentence())
		}
	}
	return items
}

func (a *account) startTime() string {
	if a.episode.Start == nil {
		return "before " + a.when(a.episode.First())
	}
	return strings.TrimPrefix(a.startPhrase(), "at ")
}

// oldestWritten is all that tells how long before the report an episode began.
func (a *account) oldestWritten() string {
	e := a.episode
	for i := range e.Samples {
		s := &e.Samples[i]
		delay := s.Slowest.Delay
		isExact := delay.Known && !delay.AtLeast
		if written := s.Time.Add(-delay.Value); e.Start == nil && isExact && written.Before(e.First().Time) {
			return "; the oldest unread record was written at " + a.clock(written)
		}
	}
	return ""
}

func (a *account) endTime() string {
	if a.episode.End == nil {
		return "not by " + a.when(a.episode.Last())
	}
	return strings.TrimPrefix(a.endPhrase(), "at ")
}

func (a *account) otherEpisodes() string {
	var others []string
	for _, e := range a.episodes[1:] {
		others = append(others, fmt.Sprintf("%s to %s (%s)", a.when(e.First()), a.when(e.Last()), records(e.Peak.Total)))
	}
	return format.List(others, 3)
}

func (a *account) delayFigure() string {
	slowest := incident.Slowest(a.curve.Samples)
	switch {
	case slowest == nil || worstDelayOf(slowest) == unknown:
		return "unknown"
	case slowest.Slowest.Delay.Value < max(slowest.Step, time.Second):
		return worstDelayOf(slowest)
	}
	return delayOf(slowest.Slowest.Delay) + ", on " + slowest.Slowest.String() + " at " + a.when(slowest)
}

func (a *account) movedFigure(offsets int64) string {
	switch {
	case offsets > 0:
		return upTo(offsets)
	case !a.completeSince.Known && !a.judgedSince.Before(a.To):
		return "unknown"
	}
	return "none seen"
}

func (a *account) lostFigure() string {
	var lost int64
	for i := range a.g.Rows {
		if row := &a.g.Rows[i]; !row.Unsubscribed {
			lost += row.Lost()
		}
	}
	if lost == 0 {
		return ""
	}
	return upTo(lost)
}
