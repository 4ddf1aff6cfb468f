//go:build !linux

package conn

import "os"

// newTextFile returns a private temporary file with the text, which is left for the system to remove.
func newTextFile(text string) (*os.File, error) {
	file, err := os.CreateTemp("", "lagtop-")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	return file, err
}
