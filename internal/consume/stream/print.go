package stream

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"time"

	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/internal/terminal/output"
)

// printer writes records to the console's output. A record is done when the write has returned.
type printer struct {
	// layout is nil for JSON.
	layout *Layout
}

// writeBytes is how much is gathered for one write, which is what a pipe holds.
const writeBytes = 64 << 10

// A write to a full pipe cannot be cancelled.
func (*printer) grace() time.Duration { return time.Second }

func (p *printer) decoder(formats *decode.Formats) *decode.Decoder {
	if p.layout == nil {
		return formats.NewDecoder()
	}
	return formats.NewVerbatimDecoder().Only(p.layout.fields())
}

func (p *printer) work(w *worker, batch *feed.Batch) (failure error) {
	for record := range batch.Records(&w.batchDecoder) {
		commitIsDue := w.committing && w.pending.Done >= w.maxPollRecords
		if len(w.buffer) >= writeBytes || commitIsDue {
			if written, err := p.flush(w); !written {
				return err
			}
			if w.committing {
				batch.Deliver(batch.Passed())
			}
		}
		next, err := w.choose(record)
		if next == skip {
			continue
		}
		var decoded *decode.Record
		if next == process {
			decoded, err = w.decode(w.forSink, record)
		}
		if decoded == nil {
			failure = err
			break
		}
		if p.layout == nil {
			w.buffer = append(decoded.AppendJSON(w.buffer), '\n')
		} else {
			w.buffer = p.layout.append(w.buffer, decoded, w.Console.OutputIsTerminal)
		}
		w.done(decoded)
	}
	written, err := p.flush(w)
	if written {
		batch.Deliver(batch.Passed())
	}
	return cmp.Or(failure, err)
}

// flush stops the run without an error if the reader has gone.
func (p *printer) flush(w *worker) (written bool, _ error) {
	err := w.Console.write(w.buffer)
	w.buffer = w.buffer[:0]
	if cap(w.buffer) > 16*writeBytes {
		w.buffer = nil
	}
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, output.ErrStalled):
		w.stop()
		return false, nil
	case err != nil:
		return false, fmt.Errorf("writing the records: %w", err)
	}
	w.settle()
	return true, nil
}
