// Package journal keeps the record of every change to offsets, so that each can be taken back.
//
// An [Entry] is saved before its change is made, and again with the outcome.
// Each is a numbered file in its cluster's directory. A number is claimed by
// creating the file empty, and content arrives by renaming over it, so processes
// share a journal without a lock, and a kill leaves no entry half written.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Journal is one cluster's entries. It is safe for concurrent use; an [Entry] is not.
type Journal struct {
	stateDir, cluster string
}

// New touches no file yet.
func New(stateDir, clusterID string) *Journal { return &Journal{stateDir, clusterID} }

func (j *Journal) dir() (string, error) {
	switch {
	case j.stateDir == "":
		return "", errors.New("there is no state directory; name one with --state-dir")
	case j.cluster == "":
		return "", errors.New("the cluster reports no id to file its changes under")
	}
	return filepath.Join(j.stateDir, "journal", "cluster-"+url.QueryEscape(j.cluster)), nil
}

// Save returns once the entry is on disk. A new entry gets its id, time and
// author; one that was saved before is replaced.
func (j *Journal) Save(e *Entry) error {
	if err := j.save(e); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

func (j *Journal) save(e *Entry) error {
	dir, err := j.dir()
	if err != nil {
		return err
	}
	if err := makeDir(dir); err != nil {
		return err
	}
	if e.ID == 0 {
		if e.ID, err = claim(dir); err != nil {
			return err
		}
		e.Time, e.User = time.Now(), author()
		e.Host, _ = os.Hostname() // left empty if unknown
	}
	data, err := encode(j.cluster, e)
	if err != nil {
		return err
	}
	return replace(entryPath(dir, e.ID), data)
}

// Unreadable is an entry that was damaged, or written in a newer format.
type Unreadable struct {
	ID   int
	Path string
	Err  error
}

func (u Unreadable) Error() string { return fmt.Sprintf("cannot read %s: %v", u.Path, u.Err) }

// Entries returns every group's entries, oldest first, and those that cannot be read.
func (j *Journal) Entries() (entries []Entry, unreadable []Unreadable, err error) {
	dir, err := j.dir()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the journal: %w", err)
	}
	ids, err := list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("reading the journal: %w", err)
	}
	for _, id := range ids {
		data, err := os.ReadFile(entryPath(dir, id))
		if err == nil && len(data) == 0 {
			continue // claimed and never written, so its change was never made
		}
		var entry Entry
		if err == nil {
			entry, err = decode(id, data)
		}
		if err != nil {
			unreadable = append(unreadable, Unreadable{id, entryPath(dir, id), err})
			continue
		}
		entries = append(entries, entry)
	}
	return entries, unreadable, nil
}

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

func claim(dir string) (int, error) {
	ids, err := list(dir)
	if err != nil {
		return 0, err
	}
	for id := slices.Max(append(ids, 0)) + 1; ; id++ {
		file, err := os.OpenFile(entryPath(dir, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return id, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return 0, err
		}
	}
}

func replace(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return err
	}
	return syncDir(filepath.Dir(path))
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

// author names the person, who on a shared ops account is the one behind sudo.
func author() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return person + " as " + name
	}
	return name
}
