package repair

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lagtop/internal/background/rescue"
	"lagtop/model/plan"
)

// maxFileBytes holds the offsets of some hundred thousand partitions.
const maxFileBytes = 32 << 20

// readOffsetFile reads one group's rows from a file of offsets, and the names of its other groups.
func readOffsetFile(ctx context.Context, path, group string) (rows []plan.FileRow, others []string, err error) {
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
		return nil, nil, context.Cause(ctx)
	case err := <-read:
		if err != nil {
			return nil, nil, err
		}
	}
	rows, others, err = plan.ParseFile(text, group)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, others, nil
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
