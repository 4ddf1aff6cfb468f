package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"lagtop/model"
)

// File is an open recording, with at least one refresh.
type File struct {
	Header
	// Flaw says why the end of the file cannot be played, or is empty.
	Flaw string

	data   io.ReaderAt
	closer io.Closer
	blocks []block
	// memoryLimit is the memory that one refresh may take.
	memoryLimit int
}

// block is where a block's body lies.
type block struct {
	offset, nanos int64
	length        uint32
	kind          kind
}

// Open checks a recording from end to end, and keeps where its refreshes are. The caller must close it.
func Open(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{data: file, closer: file, memoryLimit: maxMemoryBytes}
	if err := f.index(bufio.NewReader(file)); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.closer.Close() }

// Len is the number of refreshes.
func (f *File) Len() int { return len(f.blocks) }

// Time is when a refresh began.
func (f *File) Time(index int) time.Time { return time.Unix(0, f.blocks[index].nanos) }

var errDamaged = errors.New("damaged")

func (f *File) index(r *bufio.Reader) error {
	offset, err := readSignature(r)
	if err != nil {
		return err
	}
	var blocks []block
	for err == nil {
		var b block
		if b, err = readBlock(r, offset); err == nil {
			blocks, offset = append(blocks, b), b.offset+int64(b.length)
		}
		if len(blocks) > 1+maxRefreshes {
			return fmt.Errorf("it has more than the %d refreshes that a recording may hold", maxRefreshes)
		}
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF) && len(blocks) < 2:
		f.Flaw = "cut short"
	case errors.Is(err, errDamaged):
		f.Flaw = fmt.Sprintf("damaged at byte %d", offset)
	case !errors.Is(err, io.EOF):
		return err
	}
	if len(blocks) < 2 {
		return fmt.Errorf("the recording is %s, before its first whole refresh", f.Flaw)
	}
	if blocks[0].kind != kindHeader || blocks[1].kind != kindWhole {
		return errMalformed
	}
	f.blocks = blocks[1:]
	return f.decode(blocks[0], func(c *coder) { c.header(&f.Header) })
}

// readSignature returns the length of the first line.
func readSignature(r *bufio.Reader) (int64, error) {
	line, err := r.ReadSlice('\n')
	rest, signed := strings.CutPrefix(string(line), signature)
	found, numberErr := strconv.Atoi(strings.TrimSpace(rest))
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return 0, err
	case len(line) == 0:
		return 0, errors.New("the file is empty")
	case !signed || numberErr != nil || found < 1:
		return 0, errors.New("this is not a lagtop recording; lagtop record makes one, and so does w in the monitor")
	case found > version:
		return 0, fmt.Errorf("its format is version %d and this lagtop knows version %d, so %w", found, version, errNewer)
	case bytes.HasSuffix(line, []byte("\r\n")):
		return 0, errors.New("the recording was copied as text, which spoilt it; copy it again as a binary file")
	}
	return int64(len(line)), nil
}

// readBlock checks the block at an offset. It returns io.EOF only if there is nothing there.
func readBlock(r io.Reader, offset int64) (block, error) {
	var prefix [prefixBytes]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return block{}, err
	}
	b := block{
		offset: offset + prefixBytes, length: binary.BigEndian.Uint32(prefix[:]),
		kind: kind(prefix[kindAt]), nanos: int64(binary.BigEndian.Uint64(prefix[timeAt:])),
	}
	if b.length > maxBlockBytes {
		return block{}, errDamaged
	}
	sum := crc32.NewIEEE()
	_, _ = sum.Write(prefix[kindAt:])
	switch _, err := io.CopyN(sum, r, int64(b.length)); {
	case errors.Is(err, io.EOF):
		return block{}, io.ErrUnexpectedEOF
	case err != nil:
		return block{}, err
	case sum.Sum32() != binary.BigEndian.Uint32(prefix[checksumAt:]):
		return block{}, errDamaged
	}
	return b, nil
}

func (f *File) decode(b block, describe func(*coder)) error {
	return decode(io.NewSectionReader(f.data, b.offset, int64(b.length)), f.memoryLimit, describe)
}

// Reader reads a file's refreshes in order.
type Reader struct {
	file *File
	next int
	last *model.Snapshot
}

// NewReader starts at the first refresh.
func (f *File) NewReader() *Reader { return &Reader{file: f} }

// Next returns the next refresh, or io.EOF after the last.
func (r *Reader) Next() (Refresh, error) {
	refresh, err := r.decodeNext()
	if refresh.Snapshot != nil && !isSorted(refresh.Snapshot) {
		return Refresh{}, fmt.Errorf("reading refresh %d of the recording: %w", r.next, errMalformed)
	}
	return refresh, err
}

func (r *Reader) decodeNext() (Refresh, error) {
	if r.next == r.file.Len() {
		return Refresh{}, io.EOF
	}
	b, refresh := r.file.blocks[r.next], Refresh{Time: r.file.Time(r.next)}
	err := errMalformed
	switch b.kind {
	case kindFailure:
		var message string
		err = r.file.decode(b, func(c *coder) { text(c, colFailure, &message, "") })
		refresh.Err = errors.New(message)
	case kindWhole, kindChanges:
		snapshot, was := &model.Snapshot{}, r.last
		if b.kind == kindWhole {
			was = &model.Snapshot{}
		}
		if err = r.file.decode(b, func(c *coder) { c.snapshot(snapshot, was) }); err == nil {
			r.last, refresh.Snapshot = snapshot, r.file.clampCoverage(snapshot)
		}
	}
	if err != nil {
		return Refresh{}, fmt.Errorf("reading refresh %d of the recording: %w", r.next+1, err)
	}
	r.next++
	return refresh, nil
}

// clampCoverage keeps a recording that begins midway from claiming the part of the
// offsets topic that was read before it, whose records it does not hold.
func (f *File) clampCoverage(s *model.Snapshot) *model.Snapshot {
	if !f.Midway || len(s.OffsetLog.Coverage) == 0 {
		return s
	}
	clamped, start := *s, f.Time(0)
	log := &clamped.OffsetLog
	log.Coverage = slices.Clone(log.Coverage)
	for i := range log.Coverage {
		if log.Coverage[i].Since.Before(start) {
			log.Coverage[i].Since = start
		}
	}
	return &clamped
}
