// Package outlier finds the records that the pane marks: those that do not decode,
// or that differ from their neighbours in format, schema, JSON shape or size.
//
// A difference counts only where the neighbours agree among themselves, so a
// topic that mixes kinds of record has no outliers.
package outlier

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"lagtop/internal/decode"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

const (
	// A record is compared with up to maxNeighbours of its topic, found within maxDistance rows of it.
	minNeighbours, maxNeighbours, maxDistance = 4, 16, 64
	// A size is an outlier if it is sizeFactor times, and sizeSlack bytes, beyond the neighbours'.
	sizeFactor, sizeSlack = 4, 64
	maxCached             = 512
)

// Detector serves one goroutine and one list of entries. It never waits for a registry.
type Detector struct {
	decoder  *decode.Decoder
	maxBytes int
	cache    map[int64]*features // by Seq
}

// NewDetector returns a detector that knows only the size of a record above maxBytes bytes.
func NewDetector(formats *decode.Formats, maxBytes int) *Detector {
	return &Detector{decoder: formats.NewDecoder(), maxBytes: maxBytes, cache: map[int64]*features{}}
}

// features are what records are compared by.
type features struct {
	// fault is set if the record does not decode.
	fault string
	// kind is the value's format or schema. It is empty if unknown.
	kind  string
	shape shape
	size  int
	// pending means that its schema is still being fetched.
	pending bool
}

// Why says why entries[i] is an outlier, or nothing. decided is false while its schema is being fetched.
func (d *Detector) Why(entries []*consumer.Entry, i int) (why string, decided bool) {
	if entries[i].Kind.Skipped() {
		return "", true
	}
	own := d.features(entries[i])
	if own.fault != "" || own.pending {
		return own.fault, !own.pending
	}
	isNeighbour := func(at int) bool {
		inList := at >= 0 && at < len(entries)
		return inList && entries[at].Kind == model.KindData && entries[at].Topic == entries[i].Topic
	}
	others := make([]*features, 0, maxNeighbours)
	for step := 1; step <= maxDistance && len(others) < maxNeighbours; step++ {
		for _, at := range [...]int{i - step, i + step} {
			if isNeighbour(at) && len(others) < maxNeighbours {
				others = append(others, d.features(entries[at]))
			}
		}
	}
	if len(others) < minNeighbours {
		return "", true
	}
	return cmp.Or(own.formatDifference(others), own.shapeDifference(others), own.sizeDifference(others)), true
}

func (d *Detector) features(e *consumer.Entry) *features {
	if t := d.cache[e.Seq]; t != nil {
		return t
	}
	t, final := &features{size: len(e.Value)}, true
	switch {
	case e.Kind == model.KindUnreadable:
		t.fault = "the batch cannot be read"
	case e.Size() <= d.maxBytes:
		r := d.decoder.Peek(&e.Record)
		t.fault, final = Fault(r.Key, r.Value), !r.Key.Postponed() && !r.Value.Postponed()
		t.pending = errors.Is(r.Key.Err, decode.ErrPending) || errors.Is(r.Value.Err, decode.ErrPending)
		if !r.Value.Postponed() {
			t.kind = cmp.Or(r.Value.Schema, string(r.Value.Format))
		}
		if r.Value.Format == decode.JSON || r.Value.Format == decode.JSONSchema {
			t.shape = shapeOf(r.Value.Data)
		}
	}
	if len(d.cache) >= maxCached {
		clear(d.cache)
	}
	if final {
		d.cache[e.Seq] = t
	}
	return t
}

// Fault says which of a record's fields does not decode, or nothing.
func Fault(key, value *decode.Field) string {
	switch {
	case value.Malformed():
		return "the value does not decode"
	case key.Malformed():
		return "the key does not decode"
	}
	return ""
}

// otherOutliers is how many of a record's neighbours may be outliers too.
func otherOutliers(neighbours int) int { return min(1, neighbours/8) }

func isFarLarger(size, than int) bool { return size > sizeFactor*than+sizeSlack }

// usual returns the value that nearly all the neighbours have, if own is another that at most one of them shares.
func usual(own string, others []*features, of func(*features) string) (string, bool) {
	sharing := 0
	for _, other := range others {
		if of(other) == own {
			sharing++
			if sharing > otherOutliers(len(others)) {
				return "", false
			}
		}
	}
	counts := map[string]int{}
	for _, other := range others {
		value := of(other)
		counts[value]++
		if 5*counts[value] >= 4*len(others) {
			return value, true
		}
	}
	return "", false
}

func (t *features) formatDifference(others []*features) string {
	if kind, differs := usual(t.kind, others, func(o *features) string { return o.kind }); differs && t.kind != "" && kind != "" {
		return fmt.Sprintf("the value is %s, and its neighbours' are %s", t.kind, kind)
	}
	return ""
}

func (t *features) sizeDifference(others []*features) string {
	var all [maxNeighbours]int
	sizes := all[:len(others)]
	for i, other := range others {
		sizes[i] = other.size
	}
	slices.Sort(sizes)
	ignored := otherOutliers(len(sizes))
	smallest, largest := sizes[ignored], sizes[len(sizes)-1-ignored]
	if isFarLarger(t.size, largest) || isFarLarger(smallest, t.size) {
		return fmt.Sprintf("the value has %s, and its neighbours' about %s", format.Count(t.size, "byte"), format.Number(sizes[len(sizes)/2]))
	}
	return ""
}
