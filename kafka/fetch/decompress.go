package fetch

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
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

// decompressor decompresses into one buffer, with decompressors that it makes on first use.
type decompressor struct {
	buffer []byte
	source bytes.Reader
	gzip   *gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
}

// decompress returns bytes that last until its next call.
func (d *decompressor) decompress(codec codec, data []byte) (plain []byte, err error) {
	if cap(d.buffer) > keptBufferBytes {
		d.buffer = nil
	}
	d.source.Reset(data)
	switch codec {
	case codecNone:
		return data, nil
	case codecGzip:
		plain, err = d.gunzip()
	case codecSnappy:
		plain, err = unsnappy(d.buffer[:0], data)
	case codecLZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(&d.source)
		plain, err = d.readAll(d.lz4)
	case codecZstd:
		plain, err = d.unzstd(data)
	default:
		return nil, fmt.Errorf("compression type %d is unknown", codec)
	}
	switch {
	case errors.Is(err, errTooLarge), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, errTooLarge
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	d.buffer = plain
	return plain, nil
}

func (d *decompressor) gunzip() ([]byte, error) {
	if d.gzip == nil {
		d.gzip = new(gzip.Reader)
	}
	if err := d.gzip.Reset(&d.source); err != nil {
		return nil, err
	}
	return d.readAll(d.gzip)
}

func (d *decompressor) unzstd(data []byte) (plain []byte, err error) {
	if d.zstd == nil {
		// With a concurrency of one the decoder starts no goroutine, and needs no closing.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBatchBytes))
		if err != nil {
			return nil, err
		}
	}
	return d.zstd.DecodeAll(data, d.buffer[:0])
}

func (d *decompressor) readAll(from io.Reader) ([]byte, error) {
	plain := bytes.NewBuffer(d.buffer[:0])
	size, err := plain.ReadFrom(io.LimitReader(from, MaxBatchBytes+1))
	if size > MaxBatchBytes {
		return nil, errTooLarge
	}
	return plain.Bytes(), err
}

// unsnappy reads a bare block, or the Java client's xerial frames. Their size is not known in advance, so the buffer grows until it fits.
func unsnappy(buffer, data []byte) ([]byte, error) {
	for size := max(cap(buffer), 4*len(data), 1); ; size *= 4 {
		size = min(size, MaxBatchBytes)
		if cap(buffer) < size {
			buffer = make([]byte, 0, size)
		}
		plain, err := xerial.DecodeCapped(buffer, data)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			return plain, err
		}
		if size == MaxBatchBytes {
			return nil, errTooLarge
		}
	}
}
