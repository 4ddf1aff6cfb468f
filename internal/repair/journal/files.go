package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func entryPath(dir string, id int) string { return filepath.Join(dir, fmt.Sprintf("%06d.json", id)) }

func list(dir string) (ids []int, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		number, isEntry := strings.CutSuffix(file.Name(), ".json")
		if id, err := strconv.Atoi(number); isEntry && err == nil && id > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// create stores data under the next free id. After an error there is no such file.
func create(dir string, data []byte) (id int, err error) {
	err = withDraft(dir, data, func(draft string) error {
		ids, err := list(dir)
		if err != nil {
			return err
		}
		// Unlike a rename, a link fails if another process has just taken the id.
		for id = slices.Max(append(ids, 0)) + 1; ; id++ {
			if err := os.Link(draft, entryPath(dir, id)); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	})
	if err != nil {
		return 0, err
	}
	if err := syncDir(dir); err != nil {
		return 0, errors.Join(err, os.Remove(entryPath(dir, id)))
	}
	return id, nil
}

func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := withDraft(dir, data, func(draft string) error { return os.Rename(draft, path) }); err != nil {
		return err
	}
	return syncDir(dir)
}

// withDraft calls use with a temporary file in dir that holds data on disk.
func withDraft(dir string, data []byte, use func(path string) error) error {
	draft, err := os.CreateTemp(dir, ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // use may have renamed it
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return use(draft.Name())
}

// makeDir creates a private directory and its parents so that they survive a loss of power.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
