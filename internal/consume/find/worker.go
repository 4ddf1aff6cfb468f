package find

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/format"
)

// Hit is a record that matches.
type Hit struct {
	model.RecordID
	// JSON is the object that consume prints.
	JSON []byte
	// Key and Value are the start of each, as raw text.
	Key, Value string
}

// worker is one goroutine of a search.
type worker struct {
	*Search
	batches fetch.Decoder
	// Each decodes only what its step looks at, so that most records are passed with little work.
	forKey, forText, forFilter, forHit *decode.Decoder
	contains                           []byte
	// These are of the batch in hand.
	read                  int64
	undecoded, unfiltered Tally
}

func (s *Search) newWorker() *worker {
	formats := s.finder.formats
	w := &worker{
		Search: s, contains: []byte(s.request.Contains),
		forKey: formats.NewDecoder().Only(decode.Key), forText: formats.NewDecoder(), forHit: formats.NewDecoder(),
	}
	if s.request.Filter != nil {
		w.forFilter = formats.NewDecoder().Only(s.request.Filter.Fields())
	}
	return w
}

func (w *worker) work(ctx context.Context, source *feed.Feed) {
	for batch := source.Next(ctx); batch != nil; batch = source.Next(ctx) {
		for record := range batch.Records(&w.batches) {
			if err := w.examine(ctx, record); err != nil {
				w.stop(err)
				break
			}
		}
		batch.Deliver(batch.Passed())
		batch.Return()
		w.update(func(status *Status) {
			status.Read += w.read
			status.Undecoded.merge(w.undecoded)
			status.Unfiltered.merge(w.unfiltered)
		})
		w.read, w.undecoded, w.unfiltered = 0, Tally{}, Tally{}
	}
}

// examine returns an error that ends the search.
func (w *worker) examine(ctx context.Context, record *model.Record) error {
	if record.Kind == model.KindUnreadable {
		w.update(func(status *Status) { status.fail(fmt.Sprintf("%s: %s", record.TopicPartition, record.Value)) })
		return nil
	}
	matches, err := w.matches(ctx, record)
	if err != nil {
		return fmt.Errorf("%s: %w", record.ID(), err)
	}
	w.read++
	if !matches {
		return nil
	}
	decoded := w.forHit.Decode(ctx, record)
	return w.keep(Hit{record.ID(), decoded.AppendJSON(nil), excerpt(decoded.Key), excerpt(decoded.Value)})
}

func (w *worker) matches(ctx context.Context, record *model.Record) (bool, error) {
	if !hasHeaders(record, w.request.Headers) {
		return false, nil
	}
	if w.key != nil {
		if decoded := w.forKey.Decode(ctx, record); !w.key.matches(decoded.Key) {
			return false, w.checkDecoded(decoded)
		}
	}
	if len(w.contains) > 0 {
		if decoded := w.forText.Decode(ctx, record); !containsText(decoded, w.contains) {
			return false, w.checkDecoded(decoded)
		}
	}
	if w.forFilter == nil {
		return true, nil
	}
	decoded := w.forFilter.Decode(ctx, record)
	matches, err := w.request.Filter.Match(ctx, decoded)
	if _, failed := errors.AsType[filter.Failure](err); failed {
		w.unfiltered.add(record, err)
	} else if err != nil {
		return false, err
	}
	if matches && !isPostponed(decoded.Key) && !isPostponed(decoded.Value) {
		return true, nil
	}
	return false, w.checkDecoded(decoded)
}

// checkDecoded counts a record that was judged by its bytes alone. Without the registry, the search cannot go on.
func (w *worker) checkDecoded(r *decode.Record) error {
	switch {
	case r.Key.Err == nil && r.Value.Err == nil:
	case isPostponed(r.Key):
		return r.Key.Err
	case isPostponed(r.Value):
		return r.Value.Err
	case r.Value.Err != nil:
		w.undecoded.add(r.Record, r.Value.Err)
	default:
		w.undecoded.add(r.Record, r.Key.Err)
	}
	return nil
}

func isPostponed(f *decode.Field) bool { return f.Err != nil && f.Postponed() }

func (s *Search) keep(hit Hit) error {
	const overheadBytes = 128
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hitBytes > s.request.MaxBytes {
		return fmt.Errorf("the %s matches so far take over %d MB; narrow the search", format.Number(len(s.hits)), s.request.MaxBytes>>20)
	}
	s.hitBytes += cap(hit.JSON) + len(hit.Key) + len(hit.Value) + overheadBytes
	s.hits = append(s.hits, hit)
	s.status.Matched++
	return nil
}

func excerpt(f *decode.Field) string {
	const maxBytes = 200
	switch {
	case f.Format == decode.Null:
		return "(null)"
	case f.Format == decode.Bytes && len(f.Raw) > maxBytes/2:
		return fmt.Sprintf("0x%x...", f.Raw[:maxBytes/2])
	case f.Format == decode.Bytes:
		return fmt.Sprintf("0x%x", f.Raw)
	case len(f.Data) > maxBytes:
		return strings.ToValidUTF8(string(f.Data[:maxBytes]), "") + "..."
	}
	return string(f.Data)
}
