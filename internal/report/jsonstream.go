package report

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lagtop/internal/decode/jsontext"
	"lagtop/model"
)

// jsonStream writes one line of JSON as it is made. It is for the document of every partition,
// which [WriteJSON] would take longer to encode than the cluster takes to answer.
type jsonStream struct {
	w      io.Writer
	buffer []byte
	// follows means that the next key or item is not the first of its object or list.
	follows bool
	err     error
	// The rows of a group mostly have the same time.
	lastTime     time.Time
	lastTimeText []byte
}

const flushBytes = 128 << 10

func newJSONStream(w io.Writer) *jsonStream {
	return &jsonStream{w: w, buffer: make([]byte, 0, flushBytes+flushBytes/8)}
}

// end finishes the line, and returns the first error in writing.
func (j *jsonStream) end() error {
	j.buffer = append(j.buffer, '\n')
	j.flush()
	return j.err
}

func (j *jsonStream) flush() {
	j.write(j.buffer)
	j.buffer = j.buffer[:0]
}

func (j *jsonStream) write(encoded []byte) {
	if j.err == nil {
		_, j.err = j.w.Write(encoded)
	}
}

func (j *jsonStream) separate() {
	if j.follows {
		j.buffer = append(j.buffer, ',')
	}
	j.follows = true
}

// key begins a field, whose name needs no escaping. One value must follow.
func (j *jsonStream) key(name string) *jsonStream {
	j.separate()
	j.buffer = append(append(append(j.buffer, '"'), name...), '"', ':')
	return j
}

func (j *jsonStream) enclose(opening, closing byte, content func()) {
	j.buffer, j.follows = append(j.buffer, opening), false
	content()
	j.buffer, j.follows = append(j.buffer, closing), true
	if len(j.buffer) >= flushBytes {
		j.flush()
	}
}

func (j *jsonStream) object(fields func()) { j.enclose('{', '}', fields) }

func objects[T any](j *jsonStream, items []T, fields func(index int, item *T)) {
	j.enclose('[', ']', func() {
		for i := range items {
			j.separate()
			j.object(func() { fields(i, &items[i]) })
		}
	})
}

func (j *jsonStream) texts(items []string) {
	j.enclose('[', ']', func() {
		for _, item := range items {
			j.separate()
			j.text(item)
		}
	})
}

func (j *jsonStream) null()       { j.buffer = append(j.buffer, "null"...) }
func (j *jsonStream) flag(b bool) { j.buffer = strconv.AppendBool(j.buffer, b) }

func (j *jsonStream) text(s string) {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	j.buffer = jsontext.String(j.buffer, []byte(s))
}

func (j *jsonStream) time(t time.Time) {
	if j.lastTimeText == nil || !t.Equal(j.lastTime) {
		j.lastTime, j.lastTimeText = t, append(stamp(t).AppendFormat(append(j.lastTimeText[:0], '"'), time.RFC3339Nano), '"')
	}
	j.buffer = append(j.buffer, j.lastTimeText...)
}

func (j *jsonStream) maybeText(s model.Maybe[string]) {
	if s.Known {
		j.text(s.Value)
	} else {
		j.null()
	}
}

func (j *jsonStream) textOrNull(s string) { j.maybeText(model.Maybe[string]{Value: s, Known: s != ""}) }

// float keeps three decimals.
func (j *jsonStream) float(n model.Maybe[float64]) {
	if n.Known {
		j.buffer = jsontext.Float(j.buffer, rounded(n).Value, 64)
	} else {
		j.null()
	}
}

func integer[N int | int32 | int64](j *jsonStream, n model.Maybe[N]) {
	if n.Known {
		j.buffer = strconv.AppendInt(j.buffer, int64(n.Value), 10)
	} else {
		j.null()
	}
}

func (j *jsonStream) textIfAny(name, s string) {
	if s != "" {
		j.key(name).text(s)
	}
}

func (j *jsonStream) flagIfSet(name string, b bool) {
	if b {
		j.key(name).flag(b)
	}
}
