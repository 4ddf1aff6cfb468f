package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is many times the size of a bundle of every public authority.
const maxFileBytes = 4 << 20

// readError is a file that could not be read.
type readError struct{ error }

func (u readError) Unwrap() error { return u.error }

func isReadError(err error) bool {
	_, ok := errors.AsType[readError](err)
	return ok
}

// readFile returns when ctx ends, even if path is a pipe that nobody writes to.
func readFile(ctx context.Context, path string) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		file, err := os.Open(path)
		if err != nil {
			done <- result{err: err}
			return
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
		if len(data) > maxFileBytes {
			err = fmt.Errorf("it is over the limit of %d MB", maxFileBytes>>20)
		}
		done <- result{data, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-done:
		if failed, ok := errors.AsType[*fs.PathError](r.err); ok {
			r.err = failed.Err
		}
		if r.err == nil {
			return r.data, nil
		}
		if len(path) > 200 || strings.Contains(path, "\n") {
			path = "the file" // more likely a key that was pasted in place of its path
		}
		return nil, readError{fmt.Errorf("cannot read %s: %w", path, r.err)}
	}
}

// readText is [readFile] for a file that an editor may have given a byte order mark.
func readText(ctx context.Context, path string) ([]byte, error) {
	data, err := readFile(ctx, path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
