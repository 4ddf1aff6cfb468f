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

// Printer writes records to the console's output. A record is done when the write has returned.
type Printer struct {
	// Layout is nil for JSON.
	Layout *Layout
}

// writeBytes is how much is gathered for one write, which is what a pipe holds.
const writeBytes = 64 << 10

// A write to a full pipe cannot be cancelled.
func (*Printer) grace() time.Duration { return time.Second }

func (p *Printer) decoder(formats *decode.Formats) *decode.Decoder {
	if p.Layout == nil {
		return formats.NewDecoder()
	}
	return formats.NewVerbatimDecoder().Only(p.Layout.fields())
}

func (p *Printer) work(w *worker, lot *feed.Batch) (failure error) {
	for record := range lot.Records(&w.batches) {
		if len(w.buffer) >= writeBytes || w.Committing && w.pending.Done >= w.Batch {
			if written, err := p.flush(w); !written {
				return err
			}
			if w.Committing {
				lot.Deliver(lot.Passed())
			}
		}
		var v verdict
		if v, failure = w.choose(record); v == pass {
			continue
		} else if v == halt {
			break
		}
		decoded, err := w.decode(w.forSink, record)
		if failure = err; decoded == nil {
			break
		}
		if p.Layout == nil {
			w.buffer = append(decoded.AppendJSON(w.buffer), '\n')
		} else {
			w.buffer = p.Layout.append(w.buffer, decoded, w.Console.OutputIsTerminal)
		}
		w.done(decoded)
	}
	written, err := p.flush(w)
	if written {
		lot.Deliver(lot.Passed())
	}
	return cmp.Or(failure, err)
}

// flush stops the run without an error if the reader has gone.
func (p *Printer) flush(w *worker) (written bool, _ error) {
	err := w.Console.write(w.buffer)
	if w.buffer = w.buffer[:0]; cap(w.buffer) > 16*writeBytes {
		w.buffer = nil
	}
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, output.ErrStalled):
		w.stop()
		return false, nil
	case err != nil:
		return false, fmt.Errorf("writing the records: %w", err)
	}
	w.count()
	return true, nil
}
