// Package journal keeps the record of every change to offsets, so that each can be taken back.
//
// A change has an [Entry] for each of its groups. It is saved before it is made, and again with the outcome.
// Each change is a numbered file in its cluster's directory, with a checksum. It is
// written in full under another name and then linked to the first free number, so
// processes share a journal, and neither a kill nor a full disk leaves half an
// entry. An entry that cannot be read was therefore damaged afterwards.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Journal is one cluster's entries. It is safe for concurrent use; an [Entry] is not.
type Journal struct {
	stateDir, cluster string

	mu sync.Mutex
	// large has the changes of many groups as last decoded, by id. They take long, and a change that waits reads the journal often.
	large map[int]decoded
}

type decoded struct {
	data    []byte
	entries []Entry
}

// New touches no file yet.
func New(stateDir, clusterID string) *Journal {
	return &Journal{stateDir: stateDir, cluster: clusterID, large: map[int]decoded{}}
}

func (j *Journal) dir() (string, error) {
	switch {
	case j.stateDir == "":
		return "", errors.New("there is no state directory; name one with --state-dir")
	case j.cluster == "":
		return "", errors.New("the cluster reports no id to file its changes under")
	}
	return filepath.Join(j.stateDir, "journal", "cluster-"+url.QueryEscape(j.cluster)), nil
}

// Save returns once the entries are on disk as one change, or else none is. New entries get their id,
// time and author. A change that was saved before is replaced, so all its entries must be given again.
func (j *Journal) Save(entries ...*Entry) error {
	if err := j.save(entries); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

func (j *Journal) save(entries []*Entry) error {
	dir, err := j.makeDir()
	if err != nil {
		return err
	}
	first := *entries[0]
	if first.ID == 0 {
		first.Time, first.User = time.Now(), author()
		first.Host, _ = os.Hostname() // left empty if unknown
	}
	data, err := encode(j.cluster, slices.Concat([]*Entry{&first}, entries[1:])...)
	if err != nil {
		return err
	}
	if first.ID == 0 {
		first.ID, err = create(dir, data)
	} else {
		err = replace(entryPath(dir, first.ID), data)
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		e.ID, e.Time, e.User, e.Host = first.ID, first.Time, first.User, first.Host
	}
	return nil
}

// CheckWritable finds out whether an entry could be saved now, by writing and removing a file.
func (j *Journal) CheckWritable() error {
	const entrySize = 16 << 10 // a change to a hundred partitions
	dir, err := j.makeDir()
	if err == nil {
		err = withDraft(dir, make([]byte, entrySize), func(string) error { return nil })
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

func (j *Journal) makeDir() (string, error) {
	dir, err := j.dir()
	if err != nil {
		return "", err
	}
	return dir, makeDir(dir)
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
		change, err := j.read(dir, id)
		if err != nil {
			unreadable = append(unreadable, Unreadable{id, entryPath(dir, id), err})
			continue
		}
		entries = append(entries, change...)
	}
	return entries, unreadable, nil
}

// read returns entries that the caller may change.
func (j *Journal) read(dir string, id int) ([]Entry, error) {
	data, err := os.ReadFile(entryPath(dir, id))
	if err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	known, found := j.large[id]
	if !found || !bytes.Equal(known.data, data) {
		entries, err := decode(id, data)
		if len(entries) <= 1 {
			return entries, err
		}
		known = decoded{data, entries}
		j.large[id] = known
	}
	entries := slices.Clone(known.entries)
	for i := range entries {
		entries[i].Changes = slices.Clone(entries[i].Changes)
	}
	return entries, nil
}

// EntriesOf is [Journal.Entries] for one group. An entry that cannot be read may be any group's.
func (j *Journal) EntriesOf(group string) (entries []Entry, unreadable []Unreadable, err error) {
	entries, unreadable, err = j.Entries()
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Group != group }), unreadable, err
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
