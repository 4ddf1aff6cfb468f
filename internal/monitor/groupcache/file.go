package groupcache

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"lagtop/internal/monitor"
	"lagtop/model"
)

const (
	// A file holds the groups that were seen last: none for longer than maxAge, and no more than fit into maxBytes.
	maxAge   = 30 * 24 * time.Hour
	maxBytes = 4 << 20
	// maxClockStep is how far a clock may have been set back since an entry was written.
	maxClockStep = time.Minute
)

func pathOf(stateDir, clusterID string) string {
	return filepath.Join(stateDir, "cache", url.QueryEscape(clusterID)+".groups")
}

// contents is what the file held when it was read.
type contents struct {
	// entries are sorted by group, and never changed.
	entries []*entry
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

// load returns the entries, sorted by group.
func load(path string, now time.Time) []*entry {
	if info, err := os.Stat(path); err != nil || info.Size() > 2*maxBytes {
		return nil
	}
	data, _ := os.ReadFile(path) // what is missing fails the checksum
	entries := slices.DeleteFunc(decode(data), func(e *entry) bool {
		age := now.Sub(e.seenAt.Time())
		return age < -maxClockStep || age > maxAge
	})
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.Group, b.Group) })
	return entries
}

// save adds a state's groups to what the file holds by now. first is what it held at the start.
func save(path string, state *monitor.State, first contents) {
	entries := merge(first.current(path, state.Snapshot.Time).entries, state)
	if len(entries) == 0 {
		_ = os.Remove(path)
		return
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(b.seenAt, a.seenAt) })
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, encode(entries), 0o600)
	}
}

// merge brings sorted entries up to date with a state.
func merge(old []*entry, state *monitor.State) []*entry {
	snapshot := state.Snapshot
	merged, pasts := make([]*entry, 0, max(len(old), len(state.Groups))), model.WalkPast(snapshot.Past)
	for found, g := range model.Pairs(model.NewWalk(old, func(e **entry) string { return (*e).Group }), state.WalkGroups()) {
		var earlier *entry
		if found != nil {
			earlier = *found
		}
		if g == nil {
			merged = append(merged, earlier)
			continue
		}
		past := pasts.To(g.Name)
		beingRead, seenSince := past != nil && past.Pending, earlier != nil && earlier.seenAt > model.TimestampOf(snapshot.Time)
		switch {
		case g.Status == model.GroupOK && !beingRead && !seenSince:
			merged = append(merged, newEntry(g, snapshot, past, earlier))
		case g.Status != model.GroupNotFound && earlier != nil:
			merged = append(merged, earlier)
		}
	}
	return merged
}
