package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// block is where a block's body lies.
type block struct {
	offset, nanos int64
	length        uint32
	kind          kind
	// afterGap means that refreshes are missing before this one.
	afterGap bool
}

// index is the blocks of one file that can be played.
type index struct {
	// header is nil if it is damaged.
	header *block
	// refreshes begin with a whole snapshot, and so does each stretch after a gap.
	refreshes []block
	// damagedAt has the offset of each block that is lost, with all that depends on it.
	damagedAt []int64
	cutShort  bool
}

var errDamaged = errors.New("damaged")

// readIndex checks a file from end to end.
func readIndex(data *io.SectionReader) (*index, error) {
	r := bufio.NewReader(data)
	offset, err := readSignature(r)
	if err != nil {
		return nil, err
	}
	x, search := &index{}, wholeSearch{data: data, budget: data.Size() + 4*maxBlockBytes}
	for afterGap := false; ; {
		b, err := readBlock(r, offset)
		switch {
		case err == nil:
			b.afterGap, afterGap, offset = afterGap, false, b.offset+int64(b.length)
			if err := x.add(b); err != nil {
				return nil, err
			}
			continue
		case errors.Is(err, io.EOF):
			return x, nil
		case !errors.Is(err, errDamaged) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		}
		// A damaged length looks like the end of the file, until a whole snapshot is found beyond it.
		next, found := search.after(offset)
		x.cutShort = !found && errors.Is(err, io.ErrUnexpectedEOF)
		if !x.cutShort {
			x.damagedAt = append(x.damagedAt, offset)
		}
		if !found {
			return x, nil
		}
		offset, afterGap = next, true
		r.Reset(io.NewSectionReader(data, offset, data.Size()-offset))
	}
}

func (x *index) add(b block) error {
	isFirst := x.header == nil && len(x.damagedAt) == 0
	switch {
	case isFirst != (b.kind == kindHeader), !isFirst && len(x.refreshes) == 0 && b.kind != kindWhole:
		return errMalformed
	case isFirst:
		x.header = &b
	case len(x.refreshes) == maxRefreshes:
		return fmt.Errorf("it has more than the %d refreshes that a recording may hold", maxRefreshes)
	default:
		x.refreshes = append(x.refreshes, b)
	}
	return nil
}

// wholeSearch finds the way back into a damaged file. Nothing marks the start of a block but that its checksum holds.
type wholeSearch struct {
	data *io.SectionReader
	// budget is the bytes that may yet be checked in vain, so that no file takes long to refuse.
	budget int64
}

// after returns the offset of the next whole snapshot.
func (s *wholeSearch) after(offset int64) (next int64, found bool) {
	size := s.data.Size()
	r := bufio.NewReader(io.NewSectionReader(s.data, offset+1, size))
	for at := offset + 1; s.budget > 0; at++ {
		prefix, err := r.Peek(prefixBytes)
		if err != nil {
			break
		}
		length := int64(binary.BigEndian.Uint32(prefix))
		if fits := length <= min(maxBlockBytes, size-at-prefixBytes); fits && kind(prefix[kindAt]) == kindWhole {
			if _, err := readBlock(io.NewSectionReader(s.data, at, size-at), at); err == nil {
				return at, true
			}
			s.budget -= prefixBytes + length
		}
		_, _ = r.Discard(1) // which has been peeked at
	}
	return 0, false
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
