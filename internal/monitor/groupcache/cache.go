// Package groupcache keeps what has been learnt of a cluster's groups from one run of lagtop to the next:
// when they have run, and since when their commits have stood still.
//
// It is only a cache. A file that is missing, damaged or of another version reads as empty, a failure to write it is
// ignored, and of two lagtops that write at once one may lose what it learnt. The offsets topic wins wherever it knows.
package groupcache

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/internal/monitor"
	"lagtop/model"
)

// A watch writes what it has learnt every saveEvery, for each groupsPerSave groups that there are.
const saveEvery, groupsPerSave = time.Minute, 1000

// Cache serves one monitor. Only Close may be called from another goroutine than the monitor's.
type Cache struct {
	// SaveFirstState is for a command that may look only once. The file is then written while it prints.
	SaveFirstState bool

	stateDir string
	// path is empty until a snapshot has named the cluster.
	path string
	// remembered are the groups of this cluster that the file held at first.
	remembered []model.GroupPast
	unseen     unseenTime

	savedAt time.Time
	// mu guards unsaved, and writing lets one goroutine at a time write the file.
	mu, writing sync.Mutex
	unsaved     func()
}

// New returns a cache in a state directory. With an empty name it keeps nothing.
func New(stateDir string) *Cache { return &Cache{stateDir: stateDir} }

// Recall sets a snapshot's Past to what is remembered, for the reader of the offsets topic to add to.
func (c *Cache) Recall(_ context.Context, snapshot *model.Snapshot, _ model.Focus) {
	if c.path == "" && c.stateDir != "" && snapshot.ClusterID != "" {
		if c.path = pathOf(c.stateDir, snapshot.ClusterID); !c.SaveFirstState {
			c.savedAt = snapshot.Time
		}
		c.read(snapshot)
	}
	snapshot.Past = c.remembered
}

func (c *Cache) read(snapshot *model.Snapshot) {
	remembered, compared := make([]model.GroupPast, 0, len(snapshot.Groups)), make([]comparison, 0, len(snapshot.Groups))
	for e := range load(c.path, snapshot.Time) {
		if !e.isFromElsewhere(snapshot) {
			remembered, compared = append(remembered, e.clone().GroupPast), append(compared, comparison{group: e.Group, sighting: e.sighting})
		}
	}
	if len(remembered) == 0 {
		return
	}
	slices.SortFunc(remembered, func(a, b model.GroupPast) int { return strings.Compare(a.Group, b.Group) })
	slices.SortFunc(compared, func(a, b comparison) int { return strings.Compare(a.group, b.group) })
	c.remembered, c.unseen.groups = remembered, compared
}

// Observe takes in each state. It writes now and then, in the background.
func (c *Cache) Observe(state *monitor.State) {
	if c.path == "" {
		return
	}
	c.mu.Lock()
	c.unsaved = func() { save(c.path, state) }
	c.mu.Unlock()
	if now := state.Snapshot.Time; now.Sub(c.savedAt) >= saveEvery*time.Duration(1+len(state.Groups)/groupsPerSave) {
		c.savedAt = now
		go func() {
			defer rescue.Terminal()
			c.flush()
		}()
	}
}

// Close writes what the last state has shown.
func (c *Cache) Close() { c.flush() }

func (c *Cache) flush() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	write := c.unsaved
	c.unsaved = nil
	c.mu.Unlock()
	if write != nil {
		write()
	}
}
