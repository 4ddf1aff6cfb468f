// Package flight records a cluster all the time, as atop does a host: into a
// directory of ordinary recordings, one for each hour, of which the oldest are deleted.
package flight

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lagtop/internal/recording"
	"lagtop/model/format"
)

// nameLayout names a file by the time of its first refresh, in UTC. No file with another name is read or deleted.
const nameLayout = "20060102T150405.000Z.rec"

// Dir is where a cluster is recorded.
func Dir(stateDir, cluster string) (string, error) {
	if stateDir == "" {
		return "", errors.New("there is no home directory to keep recordings in; name a directory with --state-dir")
	}
	name := url.PathEscape(cluster)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		name = "%2E" + rest
	}
	return filepath.Join(stateDir, "recordings", name), nil
}

// list returns a directory's recordings, the oldest first.
func list(dir string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if _, err := time.Parse(nameLayout, entry.Name()); err != nil || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil { // or it has just been deleted
			files = append(files, info)
		}
	}
	return files, err
}

// Open opens a directory's recordings as one. The caller must close it.
func Open(dir string) (*recording.File, error) {
	files, err := list(dir)
	if err == nil && len(files) == 0 {
		err = noneError{dir + " holds no recordings of lagtop serve --keep"}
	}
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(dir, file.Name())
	}
	return recording.OpenAll(paths)
}

// OpenCluster is [Open] for a cluster. If that has no recordings, the error is [fs.ErrNotExist] and says which clusters have.
func OpenCluster(stateDir, cluster string) (*recording.File, error) {
	dir, err := Dir(stateDir, cluster)
	if err != nil {
		return nil, noneError{err.Error()}
	}
	file, err := Open(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	advice := "lagtop serve --keep 7d makes them, and lagtop play FILE opens any other"
	if others := recordedClusters(filepath.Dir(dir)); len(others) > 0 {
		advice = "choose " + format.List(others, 5) + " with --context or -b"
	}
	return nil, noneError{fmt.Sprintf("%s has no recordings of %s; %s", filepath.Dir(dir), cluster, advice)}
}

func recordedClusters(root string) (names []string) {
	entries, _ := os.ReadDir(root) // this is only for advice
	for _, entry := range entries {
		files, _ := list(filepath.Join(root, entry.Name()))
		if name, err := url.PathUnescape(entry.Name()); err == nil && len(files) > 0 {
			names = append(names, name)
		}
	}
	return names
}

type noneError struct{ message string }

func (e noneError) Error() string { return e.message }
func (noneError) Unwrap() error   { return fs.ErrNotExist }
