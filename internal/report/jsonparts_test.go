package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

type item struct {
	Text string `json:"text"`
}

func writeItems(w io.Writer, items []item) error {
	j := newJSONStream(w)
	objectsInParallel(j, items, func(j *jsonStream, it *item) { j.key("text").text(it.Text) })
	return j.end()
}

// unevenItems has some that overflow a stream's buffer, so that later parts are ready before earlier ones.
func unevenItems(n int) []item {
	items := make([]item, n)
	for i := range items {
		if items[i].Text = strings.Repeat("x", i); i%50 == 7 {
			items[i].Text = strings.Repeat("y", 2*flushBytes)
		}
	}
	return items
}

func TestPartsAreWrittenInOrder(t *testing.T) {
	t.Parallel()
	for _, n := range []int{0, 1, itemsPerPart, itemsPerPart + 1, 20 * itemsPerPart} {
		var got, want bytes.Buffer
		items := unevenItems(n)
		if err := errors.Join(writeItems(&got, items), json.NewEncoder(&want).Encode(items)); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%d items: %v, %.200s", n, err, got.Bytes())
		}
	}
}

// failingWriter fails at its second write.
type failingWriter struct{ writes int }

func (w *failingWriter) Write(p []byte) (int, error) {
	if w.writes++; w.writes == 2 {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestNoPartIsWrittenAfterAFailure(t *testing.T) {
	t.Parallel()
	var w failingWriter
	if err := writeItems(&w, unevenItems(20*itemsPerPart)); !errors.Is(err, io.ErrClosedPipe) || w.writes != 2 {
		t.Errorf("%v after %d writes", err, w.writes)
	}
}
