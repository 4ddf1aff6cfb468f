package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
)

// MaxBatchBytes is the most that one batch may decompress to.
const MaxBatchBytes = 128 << 20

var errTooLarge = fmt.Errorf("their batch decompresses to more than the limit of %d MB", MaxBatchBytes>>20)

type codec uint8

const (
	codecNone codec = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

// keptBufferBytes is the largest buffer that outlives the next batch.
const keptBufferBytes = 8 << 20

// inflater decompresses into one buffer, with decompressors that it makes on first use.
type inflater struct {
	buffer []byte
	source bytes.Reader
	gzip   *gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
}

// inflate returns bytes that last until its next call.
func (f *inflater) inflate(codec codec, data []byte) (plain []byte, err error) {
	if cap(f.buffer) > keptBufferBytes {
		f.buffer = nil
	}
	f.source.Reset(data)
	switch codec {
	case codecNone:
		return data, nil
	case codecGzip:
		plain, err = f.gunzip()
	case codecSnappy:
		plain, err = unsnappy(f.buffer[:0], data)
	case codecLZ4:
		if f.lz4 == nil {
			f.lz4 = lz4.NewReader(nil)
		}
		f.lz4.Reset(&f.source)
		plain, err = f.drain(f.lz4)
	case codecZstd:
		plain, err = f.unzstd(data)
	default:
		return nil, fmt.Errorf("compression type %d is unknown", codec)
	}
	switch {
	case errors.Is(err, errTooLarge), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, errTooLarge
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	f.buffer = plain
	return plain, nil
}

func (f *inflater) gunzip() ([]byte, error) {
	if f.gzip == nil {
		f.gzip = new(gzip.Reader)
	}
	if err := f.gzip.Reset(&f.source); err != nil {
		return nil, err
	}
	return f.drain(f.gzip)
}

func (f *inflater) unzstd(data []byte) (plain []byte, err error) {
	if f.zstd == nil {
		// With a concurrency of one the decoder starts no goroutine, and needs no closing.
		if f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBatchBytes)); err != nil {
			return nil, err
		}
	}
	return f.zstd.DecodeAll(data, f.buffer[:0])
}

func (f *inflater) drain(from io.Reader) ([]byte, error) {
	plain := bytes.NewBuffer(f.buffer[:0])
	size, err := plain.ReadFrom(io.LimitReader(from, MaxBatchBytes+1))
	if size > MaxBatchBytes {
		return nil, errTooLarge
	}
	return plain.Bytes(), err
}

// The Java client frames snappy blocks with this header and two version numbers. Others write one bare block.
const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeaderSize = 16
)

func unsnappy(plain, data []byte) (_ []byte, err error) {
	if len(data) < xerialHeaderSize || !bytes.HasPrefix(data, []byte(xerialMagic)) {
		return appendSnappyBlock(plain, data)
	}
	for blocks := (kbin.Reader{Src: data[xerialHeaderSize:]}); len(blocks.Src) > 0 && err == nil; {
		plain, err = appendSnappyBlock(plain, blocks.Bytes())
	}
	return plain, err
}

func appendSnappyBlock(plain, block []byte) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return nil, err
	}
	if size > MaxBatchBytes-len(plain) {
		return nil, errTooLarge
	}
	plain = slices.Grow(plain, size)[:len(plain)+size]
	_, err = s2.Decode(plain[len(plain)-size:], block)
	return plain, err
}
