package report

import (
	"bytes"
	"encoding/json"
	"io"
	"math"

	"lagtop/internal/printable"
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

// nullable is a Maybe as a pointer, which encodes several times faster.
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
