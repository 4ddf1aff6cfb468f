package window

import (
	"bytes"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"

	"lagtop/internal/decode"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/consumer"
)

// matcher finds text in each form in which the pane shows a record: decoded,
// as text and as hex. Text with no capital letter matches in any case.
type matcher struct {
	decoder *decode.Decoder
	text    []byte
	anyCase bool
	// compact is the text without the spaces that the pane adds to a document.
	compact []byte
	// hexBytes are those that the text spells in hex, if it does. allHex means that every field is shown in hex.
	hexBytes []byte
	allHex   bool
}

var addedSpace = regexp.MustCompile(`(":|,) +`)

func newMatcher(query consumer.Query, decoder *decode.Decoder) *matcher {
	text := query.Text
	m := &matcher{
		decoder: decoder, text: []byte(text), compact: []byte(addedSpace.ReplaceAllString(text, "$1")), allHex: query.Hex,
		anyCase: text == strings.ToLower(text) && text != strings.ToUpper(text),
	}
	if spelt, err := hex.DecodeString(strings.ReplaceAll(text, " ", "")); err == nil {
		m.hexBytes = spelt
	}
	return m
}

func (m *matcher) test(record *model.Record) verdict {
	for _, header := range record.Headers {
		if m.inHeader(header) {
			return hit
		}
	}
	decoded := m.decoder.Peek(record)
	switch key, value := decoded.Key, decoded.Value; {
	case m.inField(key) || m.inField(value):
		return hit
	case errors.Is(key.Err, decode.ErrPending) || errors.Is(value.Err, decode.ErrPending):
		return pending
	case key.Postponed() || value.Postponed():
		return undecoded
	}
	return miss
}

func (m *matcher) inHeader(header model.Header) bool {
	inValue := m.inText(header.Value) || m.allHex && m.inHex(header.Value)
	if inValue || m.inText(header.Key) {
		return true
	}
	return bytes.IndexByte(m.text, '=') >= 0 && m.inText(bytes.Join([][]byte{header.Key, header.Value}, []byte("=")))
}

func (m *matcher) inField(field *decode.Field) bool {
	if placeholder := consumer.Placeholder(field.Raw); placeholder != "" {
		return placeholder == string(m.text)
	}
	if (m.allHex || field.Format == decode.Bytes) && m.inHex(field.Raw) {
		return true
	}
	if field.Document && !bytes.Equal(m.compact, m.text) && m.contains(field.Data, m.compact) {
		return true
	}
	return m.inText(field.Data) || !bytes.Equal(field.Data, field.Raw) && m.inText(field.Raw)
}

func (m *matcher) inHex(raw []byte) bool {
	return len(m.hexBytes) > 0 && bytes.Contains(raw, m.hexBytes)
}

// inText also finds a control character by the escape that stands for it on screen.
func (m *matcher) inText(shown []byte) bool {
	if m.contains(shown, m.text) {
		return true
	}
	return bytes.IndexByte(m.text, '\\') >= 0 && m.contains([]byte(printable.Text(string(shown))), m.text)
}

func (m *matcher) contains(shown, text []byte) bool {
	return bytes.Contains(shown, text) || m.anyCase && bytes.Contains(bytes.ToLower(shown), text)
}
