package repair

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lagtop/internal/background/rescue"
	"lagtop/model/offsetfile"
)

// maxFileBytes holds the offsets of some hundred thousand partitions.
const maxFileBytes = 32 << 20

func readOffsetFile(ctx context.Context, path string) (*offsetfile.File, error) {
	// Opening or reading a pipe can block for ever, and cannot be cancelled.
	var text string
	read := make(chan error, 1)
	go func() {
		defer rescue.Terminal()
		var err error
		text, err = readText(path)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-read:
		if err != nil {
			return nil, err
		}
	}
	file, err := offsetfile.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is over %d MB, which is too large for a file of offsets", path, maxFileBytes>>20)
	}
	return string(text), err
}
