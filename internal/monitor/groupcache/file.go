package groupcache

import (
	"cmp"
	"iter"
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
	// A file holds the groups that its writer saw, and then the others, the latest first: none for longer than maxAge, and no more than fit into maxBytes.
	maxAge   = 30 * 24 * time.Hour
	maxBytes = 4 << 20
	// maxClockStep is how far a clock may have been set back since an entry was written.
	maxClockStep = time.Minute
)

func pathOf(stateDir, clusterID string) string {
	return filepath.Join(stateDir, "cache", url.QueryEscape(clusterID)+".groups")
}

// load yields the entries that are not too old, as [decode] does.
func load(path string, now time.Time) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if info, err := os.Stat(path); err != nil || info.Size() > 2*maxBytes {
			return
		}
		data, _ := os.ReadFile(path) // what is missing fails the checksum
		for e := range decode(data) {
			if age := now.Sub(e.seenAt.Time()); age >= -maxClockStep && age <= maxAge && !yield(e) {
				return
			}
		}
	}
}

// save adds a state's groups to what the file holds by now. It goes entry by entry, since all at once would add a tenth to a watch's memory.
func save(path string, state *monitor.State) {
	m := merge{writer: newWriter(len(state.Groups)), snapshot: state.Snapshot}
	merged := make([]bool, len(state.Groups))
	for earlier := range load(path, state.Snapshot.Time) {
		if i, found := state.Index(earlier.Group); found {
			m.add(&state.Groups[i], earlier)
			merged[i] = true
		} else {
			m.unseen = append(m.unseen, earlier.clone())
		}
	}
	for i := range state.Groups {
		if !merged[i] {
			m.add(&state.Groups[i], nil)
		}
	}
	if m.addUnseen(); m.isEmpty() {
		_ = os.Remove(path)
	} else if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, m.file(), 0o600, renameio.WithTempDir(filepath.Dir(path)))
	}
}

// merge is a save in progress.
type merge struct {
	*writer
	snapshot *model.Snapshot
	// unseen are the entries of which the state tells nothing. They get the room that is left.
	unseen []entry
	latest entry
}

// add takes a group and its entry so far, which may be nil.
func (m *merge) add(g *monitor.Entry, earlier *entry) {
	past := m.snapshot.PastOf(g.Name)
	beingRead, seenSince := past != nil && past.Pending, earlier != nil && earlier.seenAt > model.TimestampOf(m.snapshot.Time)
	switch {
	case g.Status == model.GroupOK && !beingRead && !seenSince:
		m.latest.describe(g, m.snapshot, past, earlier)
		m.entry(&m.latest)
	case g.Status != model.GroupNotFound && earlier != nil:
		m.unseen = append(m.unseen, earlier.clone())
	}
}

func (m *merge) addUnseen() {
	slices.SortStableFunc(m.unseen, func(a, b entry) int { return cmp.Compare(b.seenAt, a.seenAt) })
	for i := range m.unseen {
		m.entry(&m.unseen[i])
	}
}
