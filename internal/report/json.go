package report

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
)

// WriteJSON writes a value as one line that is safe on a terminal.
func WriteJSON[T any](w io.Writer, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(printable.JSON(line.Bytes()))
	return err
}

// nullable is a Maybe as a pointer.
func nullable[T any](m model.Maybe[T]) *T {
	if !m.Known {
		return nil
	}
	return &m.Value
}

// nonEmpty is text that is null when there is none.
func nonEmpty[S ~string](text S) *S { return nullable(model.Maybe[S]{Value: text, Known: text != ""}) }

func rounded(n model.Maybe[float64]) model.Maybe[float64] {
	n.Value = math.Round(n.Value*1000) / 1000
	return n
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

type partitionJSON struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

func partitionDocument(p *model.TopicPartition) partitionJSON {
	return partitionJSON{p.Topic, p.Partition}
}

// each converts a list, and never returns nil, which would be null.
func each[T, U any](items []T, convert func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}
