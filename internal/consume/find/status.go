package find

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Status is what a search has and has not read. Its slices are never changed.
type Status struct {
	Ended bool
	// Err is why the search could not begin. Nothing else is then set.
	Err error

	// Read counts records, and Total and Left offsets.
	Read, Matched, Total, Left int64
	// Of the Partitions, Unfinished are not known to have been read to their ends, and Shortened
	// were read from a start that retention has moved.
	Partitions, Unfinished, Shortened []model.TopicPartition
	// Failures say what could not be read, and Held what open transactions keep from being read.
	Failures, Held []string
	// Notes are the reader's, such as that it tries a partition again.
	Notes []string
	// Undecoded records were judged by their bytes, and on Unfiltered ones the filter gave an error.
	Undecoded, Unfiltered Tally
}

// Tally counts records, and keeps the reason of one.
type Tally struct {
	Count   int64
	Example string
}

func (t *Tally) add(record *model.Record, reason error) {
	if t.Count == 0 {
		t.Example = fmt.Sprintf("%s: %v", record.ID(), reason)
	}
	t.Count++
}

func (t *Tally) merge(other Tally) {
	t.Count, t.Example = t.Count+other.Count, cmp.Or(t.Example, other.Example)
}

func (s *Status) fail(reason string) {
	const maxFailures = 10
	if len(s.Failures) < maxFailures && !slices.Contains(s.Failures, reason) {
		s.Failures = append(slices.Clip(s.Failures), reason)
	}
}

// Complete reports whether the search has ended, and read all that it was asked to.
func (s *Status) Complete() bool {
	return s.Ended && s.Err == nil && len(s.Unfinished) == 0 && len(s.Failures) == 0
}

// Progress describes a search that has run for that long.
func (s *Status) Progress(took time.Duration) string {
	if s.Partitions == nil {
		return "finding the ends of the logs"
	}
	passed := s.Total - s.Left
	text := fmt.Sprintf("read %s, matched %s, %d%%", format.Number(s.Read), format.Number(s.Matched), 100*passed/max(s.Total, 1))
	if passed > 0 && took > time.Second {
		text += ", about " + format.Duration(time.Duration(float64(took)*float64(s.Left)/float64(passed))) + " left"
	}
	return text
}

// Summary says what an ended search found, and among what.
func (s *Status) Summary() string {
	found := "no match"
	if s.Matched > 0 {
		found = format.Number(s.Matched) + format.Agree(s.Matched, " match", " matches")
	}
	among := format.Count(s.Read, "record")
	switch {
	case len(s.Unfinished) > 0:
		return fmt.Sprintf("%s in the %s read; not searched to the end: %s", found, among, model.FormatPartitions(s.Unfinished))
	case len(s.Failures) > 0 || len(s.Held) > 0:
		return fmt.Sprintf("%s in the %s that could be read of %s", found, among, model.FormatPartitions(s.Partitions))
	}
	return fmt.Sprintf("%s in %s of %s", found, among, model.FormatPartitions(s.Partitions))
}

// Caveats are the reasons why a record that should match may not be among the hits.
func (s *Status) Caveats() []string {
	caveats := slices.Concat(s.Failures, s.Held)
	if t := s.Undecoded; t.Count > 0 {
		caveats = append(caveats, fmt.Sprintf("%s did not decode, so only bytes were compared, as at %s", format.Count(t.Count, "record"), t.Example))
	}
	if t := s.Unfiltered; t.Count > 0 {
		caveats = append(caveats, fmt.Sprintf("the filter gave an error on %s, as at %s", format.Count(t.Count, "record"), t.Example))
	}
	if s.Matched == 0 && len(s.Shortened) > 0 {
		caveats = append(caveats, "older records have been deleted from "+model.FormatPartitions(s.Shortened))
	}
	return caveats
}
