// Package outlier finds the odd ones out among records: those that do not decode,
// or that differ from their neighbours in format, schema, JSON shape or size.
//
// A difference counts only where the neighbours agree among themselves, so a
// topic that mixes kinds of record has no odd ones.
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
	// A record is compared with up to mostNeighbours of its topic, found within reach rows of it.
	leastNeighbours, mostNeighbours, reach = 4, 16, 64
	// A size is odd if it is sizeFactor times, and sizeSlack bytes, beyond the neighbours'.
	sizeFactor, sizeSlack = 4, 64
	keptTraits            = 512
)

// Detector serves one goroutine and one list of entries. It never waits for a registry.
type Detector struct {
	decoder *decode.Decoder
	largest int
	kept    map[int64]*traits // by Seq
}

// NewDetector returns a detector that knows only the size of a record above largest bytes.
func NewDetector(formats *decode.Formats, largest int) *Detector {
	return &Detector{decoder: formats.NewDecoder(), largest: largest, kept: map[int64]*traits{}}
}

// traits are what records are compared by.
type traits struct {
	// fault is set if the record does not decode.
	fault string
	// kind is the value's format or schema. It is empty if unknown.
	kind  string
	shape shape
	size  int
	// pending means that its schema is still on its way.
	pending bool
}

// Why says what is odd about entries[i], or nothing. decided is false while its schema is on its way.
func (j *Detector) Why(entries []*consumer.Entry, i int) (why string, decided bool) {
	if entries[i].Kind.Skipped() {
		return "", true
	}
	own := j.traits(entries[i])
	if own.fault != "" || own.pending {
		return own.fault, !own.pending
	}
	var around [mostNeighbours]*traits
	others := around[:0]
	for step := 1; step <= reach && len(others) < mostNeighbours; step++ {
		for _, at := range [...]int{i - step, i + step} {
			if at >= 0 && at < len(entries) && len(others) < mostNeighbours && entries[at].Kind == model.KindData && entries[at].Topic == entries[i].Topic {
				others = append(others, j.traits(entries[at]))
			}
		}
	}
	if len(others) < leastNeighbours {
		return "", true
	}
	return cmp.Or(own.oddKind(others), own.oddShape(others), own.oddSize(others)), true
}

func (j *Detector) traits(e *consumer.Entry) *traits {
	if t := j.kept[e.Seq]; t != nil {
		return t
	}
	t, lasting := &traits{size: len(e.Value)}, true
	switch {
	case e.Kind == model.KindUnreadable:
		t.fault = "the batch cannot be read"
	case e.Size() <= j.largest:
		r := j.decoder.Peek(&e.Record)
		t.fault, lasting = Fault(r.Key, r.Value), !r.Key.Postponed() && !r.Value.Postponed()
		t.pending = errors.Is(r.Key.Err, decode.ErrPending) || errors.Is(r.Value.Err, decode.ErrPending)
		if !r.Value.Postponed() {
			t.kind = cmp.Or(r.Value.Schema, string(r.Value.Format))
		}
		if r.Value.Format == decode.JSON || r.Value.Format == decode.JSONSchema {
			t.shape = shapeOf(r.Value.Data)
		}
	}
	if len(j.kept) >= keptTraits {
		clear(j.kept)
	}
	if lasting {
		j.kept[e.Seq] = t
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

// usual returns the value that nearly all the neighbours have, if own is another that at most one of them shares.
func usual(own string, others []*traits, of func(*traits) string) (string, bool) {
	sharing := 0
	for _, other := range others {
		if of(other) == own {
			if sharing++; sharing > len(others)/8 || sharing > 1 {
				return "", false
			}
		}
	}
	counts := map[string]int{}
	for _, other := range others {
		value := of(other)
		if counts[value]++; 5*counts[value] >= 4*len(others) {
			return value, true
		}
	}
	return "", false
}

func (t *traits) oddKind(others []*traits) string {
	if kind, odd := usual(t.kind, others, func(o *traits) string { return o.kind }); odd && t.kind != "" && kind != "" {
		return fmt.Sprintf("the value is %s, and its neighbours' are %s", t.kind, kind)
	}
	return ""
}

func (t *traits) oddSize(others []*traits) string {
	var all [mostNeighbours]int
	sizes := all[:len(others)]
	for i, other := range others {
		sizes[i] = other.size
	}
	slices.Sort(sizes)
	// One neighbour may be odd too.
	spare := min(1, len(sizes)/8)
	if t.size > sizeFactor*sizes[len(sizes)-1-spare]+sizeSlack || sizeFactor*t.size+sizeSlack < sizes[spare] {
		return fmt.Sprintf("the value has %s, and its neighbours' about %s", format.Count(t.size, "byte"), format.Number(sizes[len(sizes)/2]))
	}
	return ""
}
