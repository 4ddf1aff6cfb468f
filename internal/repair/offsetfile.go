package repair

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lagtop/model/plan"
)

// largestFile holds the offsets of some hundred thousand partitions.
const largestFile = 32 << 20

// readFile reads one group's rows from a file of offsets, and the names of its other groups.
func readFile(path, group string) (rows []plan.FileRow, others []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), largestFile+1))
	switch {
	case err != nil:
		return nil, nil, err
	case len(text) > largestFile:
		return nil, nil, fmt.Errorf("%s is over %d MB, which is too large for a file of offsets", path, largestFile>>20)
	}
	rows, others, err = plan.ParseFile(string(text), group)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, others, nil
}
