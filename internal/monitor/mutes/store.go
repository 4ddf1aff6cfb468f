// Package mutes keeps the mutes that are set from the keyboard, in one file for each cluster.
//
// Every lagtop that shares the state directory reads the file at each refresh. A change
// is made under a lock, and replaces the file whole. A file that cannot be read mutes
// nothing, and is never overwritten.
package mutes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/lockedfile"

	"lagtop/model/diagnose"
)

// Store is the mutes in one state directory. It is safe for concurrent use.
type Store struct {
	stateDir, clusterName string

	mu sync.Mutex
	// ended are kept out of Current also if the file could not be written.
	ended   map[identity]bool
	readErr error
}

// identity tells a mute from one that has replaced it.
type identity struct {
	subject
	since int64
}

// subject is what a mute is about. There is one mute of each.
type subject struct {
	group string
	kind  diagnose.Kind
}

func identify(m diagnose.Mute) identity {
	return identity{subject{m.Group, m.Kind}, m.Since.UnixNano()}
}

// New touches no file yet. clusterName stands in for the id of a cluster that reports none.
func New(stateDir, clusterName string) *Store {
	return &Store{stateDir: stateDir, clusterName: clusterName, ended: map[identity]bool{}}
}

func (s *Store) path(clusterID string) string {
	return filepath.Join(s.stateDir, "mutes", "cluster-"+url.QueryEscape(cmp.Or(clusterID, s.clusterName))+".json")
}

// Current returns a cluster's mutes. If they cannot be read there are none, and [Store.Err] says why.
func (s *Store) Current(clusterID string) []diagnose.Mute {
	if s.stateDir == "" {
		return nil
	}
	mutes, err := read(s.path(clusterID))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readErr = err
	return slices.DeleteFunc(mutes, func(m diagnose.Mute) bool { return s.ended[identify(m)] })
}

// Err is why [Store.Current] last failed, or nil if it did not.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readErr == nil {
		return nil
	}
	return fmt.Errorf("no mute is in force: %w", s.readErr)
}

// Add stores mutes, each in place of any that is about the same.
func (s *Store) Add(clusterID string, added []diagnose.Mute) error {
	replaced := map[subject]bool{}
	for _, m := range added {
		replaced[identify(m).subject] = true
	}
	return s.change(clusterID, func(m diagnose.Mute) bool { return replaced[identify(m).subject] }, added)
}

// Lift removes every mute of those groups.
func (s *Store) Lift(clusterID string, groups []string) error {
	return s.change(clusterID, func(m diagnose.Mute) bool { return slices.Contains(groups, m.Group) }, nil)
}

// End removes mutes that have run their course, but none that was set since.
func (s *Store) End(clusterID string, ended []diagnose.Mute) {
	s.ignore(ended)
	// Should this fail, the next lagtop ends them as this one has.
	_ = s.change(clusterID, s.isIgnored, nil)
}

func (s *Store) ignore(ended []diagnose.Mute) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range ended {
		s.ended[identify(m)] = true
	}
}

func (s *Store) isIgnored(m diagnose.Mute) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended[identify(m)]
}

// Reader is a store for a command, whose short look or own limits must not end a mute for everyone.
type Reader struct{ *Store }

// End leaves the file as it is.
func (r Reader) End(_ string, ended []diagnose.Mute) { r.ignore(ended) }

// change also drops the mutes that have expired, since nothing else ends those of a deleted group.
func (s *Store) change(clusterID string, drop func(diagnose.Mute) bool, added []diagnose.Mute) error {
	if s.stateDir == "" {
		return errors.New("there is no state directory; name one with --state-dir")
	}
	path := s.path(clusterID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(filepath.Dir(path), ".lock")).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	mutes, err := read(path)
	if err != nil {
		return err
	}
	mutes = slices.DeleteFunc(mutes, func(m diagnose.Mute) bool { return drop(m) || time.Now().After(m.Until) })
	data, err := encode(append(mutes, added...))
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func read(path string) ([]diagnose.Mute, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	mutes, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return mutes, nil
}
