// Package recording stores what a monitor sees, and reads it back.
//
// A file is a line with the format's version, and then blocks: a header, and
// one for each refresh. A block is whole or fails its checksum, so a file that
// was cut short is good up to there. It holds a column for each field, with what
// differs from the refresh before; every few minutes one holds a whole snapshot,
// from which a damaged file plays on. docs/dev/architecture.md has the layout.
//
// Only snapshots are stored. Rates, events and findings are derived again, by
// the code that derived them live.
package recording

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"strconv"
	"time"

	"lagtop/model"
)

const (
	signature = "lagtop recording "
	version   = 2
)

// Limits, far above what a real cluster gives. A million rows take about 350 MB in memory.
const (
	maxBlockBytes  = 64 << 20
	maxMemoryBytes = 512 << 20
	maxRefreshes   = 4_000_000
)

// kind says what a block holds.
type kind byte

const (
	kindHeader  kind = 'H'
	kindWhole   kind = 'W' // a snapshot that depends on no other
	kindChanges kind = 'C' // a snapshot, given the one before
	kindFailure kind = 'F' // why a refresh read nothing
)

// A block begins with its body's length, the checksum of all that follows, its kind, and its time.
const (
	checksumAt, kindAt, timeAt = 4, 8, 9
	prefixBytes                = 17
)

// Refresh is the outcome of one refresh: a snapshot, or why there is none.
type Refresh struct {
	Time     time.Time
	Snapshot *model.Snapshot
	Err      error
}

// encoder turns refreshes into blocks. The zero encoder is ready.
type encoder struct {
	// last is the snapshot that the next is stored against, or nil.
	last     *model.Snapshot
	deflater *flate.Writer
}

// preamble is all that comes before the first refresh.
func (e *encoder) preamble(header Header) ([]byte, error) {
	block, err := e.block(kindHeader, time.Unix(0, 0), func(c *coder) { c.header(&header) })
	return append([]byte(signature+strconv.Itoa(version)+"\n"), block...), err
}

func (e *encoder) refresh(r Refresh) ([]byte, error) {
	if r.Err != nil {
		message := r.Err.Error()
		return e.block(kindFailure, r.Time, func(c *coder) { text(c, colFailure, &message, "") })
	}
	kind, was := kindChanges, e.last
	if was == nil {
		kind, was = kindWhole, &model.Snapshot{}
	}
	block, err := e.block(kind, r.Time, func(c *coder) { c.snapshot(r.Snapshot, was) })
	if err == nil {
		e.last = r.Snapshot
	}
	return block, err
}

// minHuffmanBytes is the size from which a column pays for a Huffman code of its own.
const minHuffmanBytes = 200

func (e *encoder) block(kind kind, at time.Time, describe func(*coder)) ([]byte, error) {
	c := &coder{known: map[string]int{}, memoryLeft: maxMemoryBytes}
	describe(c)
	out := bytes.NewBuffer(make([]byte, prefixBytes))
	if e.deflater == nil {
		e.deflater, _ = flate.NewWriter(out, flate.DefaultCompression) // fails only for an unknown level
	}
	// Nothing can fail in writing to memory.
	e.deflater.Reset(out)
	size := 0
	for col := range c.columns {
		if data := c.columns[col].data; len(data) > 0 {
			head := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(col)), uint64(len(data)))
			_, _ = e.deflater.Write(head)
			_, _ = e.deflater.Write(data)
			size += len(head) + len(data)
			if len(data) >= minHuffmanBytes {
				_ = e.deflater.Flush()
			}
		}
	}
	_ = e.deflater.Close()
	if max(size, out.Len()) > maxBlockBytes {
		c.fail(errTooLarge)
	}
	return fillPrefix(out.Bytes(), kind, at), c.err
}

// fillPrefix fills in a block's prefix.
func fillPrefix(block []byte, kind kind, at time.Time) []byte {
	binary.BigEndian.PutUint32(block, uint32(len(block)-prefixBytes))
	block[kindAt] = byte(kind)
	binary.BigEndian.PutUint64(block[timeAt:], uint64(at.UnixNano()))
	binary.BigEndian.PutUint32(block[checksumAt:], crc32.ChecksumIEEE(block[kindAt:]))
	return block
}

var errNewer = errors.New("it was recorded by a newer lagtop; upgrade to play it")

// decode reads a block's body into values that take at most memoryLimit bytes.
func decode(body io.Reader, memoryLimit int, describe func(*coder)) error {
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(body), maxBlockBytes+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxBlockBytes:
		return errTooLarge
	}
	var columns [columnCount][]byte
	for rest := bytes.NewBuffer(data); rest.Len() > 0; {
		col, colErr := binary.ReadUvarint(rest)
		length, err := binary.ReadUvarint(rest)
		switch {
		case colErr != nil || err != nil || length > uint64(rest.Len()):
			return errMalformed
		case col >= columnCount:
			return errNewer
		}
		columns[col] = rest.Next(int(length))
	}
	c := &coder{reading: true, memoryLeft: memoryLimit}
	for col, data := range columns {
		if column(col) == colStrings {
			c.columns[col].data = data
		} else {
			c.load(column(col), data)
		}
	}
	describe(c)
	return c.err
}
