package output_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"lagtop/internal/terminal/output"
)

// slowReader takes each write after a delay.
type slowReader struct {
	delay time.Duration
	got   bytes.Buffer
}

func (r *slowReader) Write(p []byte) (int, error) {
	time.Sleep(r.delay)
	return r.got.Write(p)
}

func TestASlowReaderGetsEverythingUntilASignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, want := &slowReader{delay: time.Hour}, bytes.Repeat([]byte("0123456"), 100_000)
		n, err := output.NewWriter(t.Context(), reader).Write(want)
		if n != len(want) || err != nil || !bytes.Equal(reader.got.Bytes(), want) {
			t.Errorf("wrote %d of %d bytes, and %d arrived: %v", n, len(want), reader.got.Len(), err)
		}
	})
}

func TestASignalEndsABlockedWriteAndAllLaterOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, pipe := io.Pipe()
		defer unread.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		w, began := output.NewWriter(ctx, pipe), time.Now()
		for range 3 {
			if _, err := io.WriteString(w, "frame"); !errors.Is(err, output.ErrStalled) {
				t.Errorf("got %v", err)
			}
		}
		if took := time.Since(began); took != time.Minute+2*time.Second {
			t.Errorf("took %s", took)
		}
	})
}

func TestAfterASignalOnlyTimeSpentWritingCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		w, written := output.NewWriter(ctx, &slowReader{delay: 600 * time.Millisecond}), 0
		for range 10 {
			if _, err := io.WriteString(w, "outcome"); err == nil {
				written++
			}
			time.Sleep(time.Minute)
		}
		if written != 3 {
			t.Errorf("%d writes succeeded, want the 3 that fit in the grace", written)
		}
	})
}
