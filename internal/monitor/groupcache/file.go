package groupcache

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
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
	// usualEntryBytes is the size of a group with a backlog on ten partitions.
	usualEntryBytes = 450
	// maxClockStep is how far a clock may have been set back since an entry was written.
	maxClockStep = time.Minute
)

// The file is a gob stream of a header and its entries, the latest first, and then a checksum.
type header struct{ Version int }

func pathOf(stateDir, clusterID string) string {
	return filepath.Join(stateDir, "cache", url.QueryEscape(clusterID)+".gob")
}

// contents is what the file held when it was read.
type contents struct {
	// entries is by group, and never changed.
	entries map[string]*entry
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
func load(path string, now time.Time) map[string]*entry {
	entries := map[string]*entry{}
	if info, err := os.Stat(path); err != nil || info.Size() > 2*maxBytes {
		return entries
	}
	data, _ := os.ReadFile(path) // what is missing fails the checksum
	for _, e := range decode(data) {
		if age := now.Sub(e.SeenAt.Time()); age >= -maxClockStep && age <= maxAge {
			entries[e.Group] = e
		}
	}
	return entries
}

// save adds a state's groups to what the file holds by now. first is what it held at the start.
func save(path string, state *monitor.State, first contents) {
	snapshot := state.Snapshot
	entries := maps.Clone(first.current(path, snapshot.Time).entries)
	pasts := model.WalkPast(snapshot.Past)
	for i := range state.Groups {
		g := state.Groups[i].Current()
		past, earlier := pasts.To(g.Name), entries[g.Name]
		beingRead, seenSince := past != nil && past.Pending, earlier != nil && earlier.SeenAt > model.TimestampOf(snapshot.Time)
		switch {
		case g.Status == model.GroupNotFound:
			delete(entries, g.Name)
		case g.Status == model.GroupOK && !beingRead && !seenSince:
			entries[g.Name] = newEntry(g, snapshot, past, earlier)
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

func encode(entries map[string]*entry) []byte {
	latestFirst := slices.SortedFunc(maps.Values(entries), func(a, b *entry) int {
		return cmp.Or(cmp.Compare(b.SeenAt, a.SeenAt), cmp.Compare(a.Group, b.Group))
	})
	var data bytes.Buffer
	data.Grow(min(maxBytes, usualEntryBytes*len(entries)))
	encoder := gob.NewEncoder(&data)
	_ = encoder.Encode(header{version}) // nothing can fail in writing these types to memory
	for _, e := range latestFirst {
		if _ = encoder.Encode(e); data.Len() > maxBytes {
			break
		}
	}
	return binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes()))
}

// decode returns nothing for a file that is damaged or of another version.
func decode(data []byte) (entries []*entry) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	decoder := gob.NewDecoder(bytes.NewReader(data[:end]))
	var h header
	if decoder.Decode(&h) != nil || h.Version != version {
		return nil
	}
	for e := new(entry); decoder.Decode(e) == nil; e = new(entry) {
		for i := range e.Waits {
			if e.Waits[i].Topic == e.Topic {
				e.Waits[i].Topic = e.Topic // so that the copies can be collected
			}
		}
		entries = append(entries, e)
	}
	return entries
}
