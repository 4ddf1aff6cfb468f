package groupcache

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"lagtop/internal/monitor"
	"lagtop/model"
)

const (
	version = 1
	// A file holds the groups that were seen last: none for longer than maxAge, and no more than fit into maxBytes.
	maxAge   = 30 * 24 * time.Hour
	maxBytes = 4 << 20
	// maxClockStep is how far a clock may have been set back since an entry was written.
	maxClockStep = time.Minute
)

type file[T entry | json.RawMessage] struct {
	Version int `json:"version"`
	Groups  []T `json:"groups"`
}

func pathOf(stateDir, clusterID string) string {
	return filepath.Join(stateDir, "cache", url.QueryEscape(clusterID)+".json")
}

// contents is what the file held when it was read.
type contents struct {
	// entries is by group, and never changed.
	entries map[string]entry
	info    os.FileInfo
}

// current reads the file only if it is another than it was. Every writer replaces it.
func (c contents) current(path string, now time.Time) contents {
	info, err := os.Stat(path)
	if err == nil && c.wasReadFrom(info) {
		return c
	}
	return contents{load(path, now), info}
}

func (c contents) wasReadFrom(file os.FileInfo) bool {
	return c.info != nil && os.SameFile(file, c.info) && file.ModTime().Equal(c.info.ModTime())
}

// load returns the entries by group.
func load(path string, now time.Time) map[string]entry {
	entries := map[string]entry{}
	f, err := os.Open(path)
	if err != nil {
		return entries
	}
	defer func() { _ = f.Close() }()
	var stored file[entry]
	if err := json.NewDecoder(io.LimitReader(f, 2*maxBytes)).Decode(&stored); err != nil || stored.Version != version {
		return entries
	}
	for _, e := range stored.Groups {
		age := now.Sub(time.UnixMilli(e.SeenAt))
		if age >= -maxClockStep && age <= maxAge && !slices.ContainsFunc(e.Runs, func(r run) bool { return r.To < r.From }) {
			entries[e.Group] = e
		}
	}
	return entries
}

// save adds a state's groups to what the file holds by now. first is what it held at the start.
func save(path string, state *monitor.State, first contents) {
	snapshot := state.Snapshot
	entries := maps.Clone(first.current(path, snapshot.Time).entries)
	for i := range state.Groups {
		g := &state.Groups[i]
		past, earlier := snapshot.PastOf(g.Name), entries[g.Name]
		beingRead, seenSince := past != nil && past.Pending, earlier.SeenAt > snapshot.Time.UnixMilli()
		switch {
		case g.Status == model.GroupNotFound:
			delete(entries, g.Name)
		case g.Status == model.GroupOK && !beingRead && !seenSince:
			entries[g.Name] = newEntry(g, snapshot, earlier)
		}
	}
	if len(entries) == 0 {
		_ = os.Remove(path)
		return
	}
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, encode(entries), 0o600)
	}
}

func encode(entries map[string]entry) []byte {
	latestFirst := slices.SortedFunc(maps.Values(entries), func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.SeenAt, a.SeenAt), cmp.Compare(a.Group, b.Group))
	})
	stored, size := file[json.RawMessage]{Version: version}, 0
	for _, e := range latestFirst {
		encoded, _ := json.Marshal(e) // its types cannot fail
		if size += len(encoded) + 1; size > maxBytes {
			break
		}
		stored.Groups = append(stored.Groups, encoded)
	}
	data, _ := json.Marshal(stored)
	return data
}
