package recording

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"lagtop/model"
)

// Reader reads a file's refreshes in order.
type Reader struct {
	file *File
	next int
	last *model.Snapshot
	// unbrokenSince is the time of the first refresh after the last that was not read, or zero if all were.
	unbrokenSince time.Time
}

// NewReader starts at the first refresh.
func (f *File) NewReader() *Reader { return f.NewReaderAt(0) }

// NewReaderAt starts at a whole snapshot. See [File.WholeAt].
func (f *File) NewReaderAt(index int) *Reader {
	return &Reader{file: f, next: index, unbrokenSince: f.Time(index)}
}

// Next returns the next refresh, or io.EOF after the last.
func (r *Reader) Next() (Refresh, error) {
	refresh, err := r.decodeNext()
	if refresh.Snapshot == nil {
		return refresh, err
	}
	if err := checkOrder(refresh.Snapshot); err != nil {
		return Refresh{}, fmt.Errorf("reading refresh %d of the recording: %w", r.next, err)
	}
	return refresh, nil
}

func (r *Reader) decodeNext() (Refresh, error) {
	if r.next == r.file.Len() {
		return Refresh{}, io.EOF
	}
	p, b, refresh := r.file.partOf(r.next), r.file.blocks[r.next], Refresh{Time: r.file.Time(r.next)}
	if b.afterGap {
		r.unbrokenSince = refresh.Time
	} else if r.file.BeginsRun(r.next) {
		r.unbrokenSince = time.Time{}
	}
	err := errMalformed
	switch b.kind {
	case kindFailure:
		var message string
		err = r.file.decode(p, b, func(c *coder) { text(c, colFailure, &message, "") })
		refresh.Err = errors.New(message)
	case kindWhole, kindChanges:
		snapshot, was := &model.Snapshot{}, r.last
		if b.kind == kindWhole {
			was = &model.Snapshot{}
		}
		if err = r.file.decode(p, b, func(c *coder) { c.snapshot(snapshot, was) }); err == nil {
			r.last, refresh.Snapshot = snapshot, clampCoverage(snapshot, r.unbrokenSince)
		}
	}
	if err != nil {
		return Refresh{}, fmt.Errorf("reading refresh %d of the recording: %w", r.next+1, err)
	}
	r.next++
	return refresh, nil
}

// clampCoverage keeps a snapshot from claiming the part of the offsets topic that
// was read before start, whose records are in refreshes that have not been played.
func clampCoverage(s *model.Snapshot, start time.Time) *model.Snapshot {
	if start.IsZero() || len(s.OffsetLog.Coverage) == 0 {
		return s
	}
	clamped := *s
	log := &clamped.OffsetLog
	log.Coverage = slices.Clone(log.Coverage)
	for i := range log.Coverage {
		if log.Coverage[i].Since.Before(start) {
			log.Coverage[i].Since = start
		}
	}
	return &clamped
}
