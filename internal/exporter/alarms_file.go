package exporter

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
)

const alarmsVersion = 1

// saveEvery keeps the time in the file recent enough to tell a restart from a long absence.
const saveEvery = time.Minute

type storedAlarms struct {
	Version int `json:"version"`
	Alarms
}

// alarmsFile keeps alarms from one run to the next.
type alarmsFile struct {
	path  string
	saved Alarms
}

// newAlarmsFile returns the file in a directory that is one cluster's, and that no other process writes to.
func newAlarmsFile(dir string) *alarmsFile {
	return &alarmsFile{path: filepath.Join(dir, "alarms.json")}
}

// load returns no alarms if there is no file.
func (f *alarmsFile) load() (Alarms, error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Alarms{}, nil
	} else if err != nil {
		return Alarms{}, err
	}
	var stored storedAlarms
	if err := json.Unmarshal(data, &stored); err != nil {
		return Alarms{}, fmt.Errorf("reading %s: %w", f.path, err)
	}
	if stored.Version != alarmsVersion {
		return Alarms{}, fmt.Errorf("%s is of version %d, and this lagtop knows version %d", f.path, stored.Version, alarmsVersion)
	}
	slices.SortFunc(stored.Standing, compareAlarms)
	return stored.Alarms, nil
}

// save replaces the file, unless it has just been given the same alarms.
func (f *alarmsFile) save(alarms Alarms) error {
	if slices.Equal(alarms.Standing, f.saved.Standing) && alarms.Time.Sub(f.saved.Time).Abs() < saveEvery {
		return nil
	}
	data, err := json.Marshal(storedAlarms{alarmsVersion, alarms})
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(f.path, data, 0o600, renameio.WithTempDir(filepath.Dir(f.path))); err != nil {
		return err
	}
	f.saved = alarms
	return nil
}
