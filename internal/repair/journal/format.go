package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
	"unicode/utf8"

	"lagtop/model"
	"lagtop/model/plan"
)

// The version changes when an older lagtop would misread a file. Fields may be added without it.
const (
	// oneGroupVersion is still written for a change of one group, so that the first release can undo it.
	oneGroupVersion = 1
	// version has a list of groups.
	version = 2
)

type storedHeader struct {
	Version int       `json:"version"`
	Cluster string    `json:"cluster_id"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Host    string    `json:"host"`
}

type storedEntry struct {
	Group   string         `json:"group"`
	Kind    Kind           `json:"kind"`
	Detail  string         `json:"detail"`
	Changes []storedChange `json:"changes"`

	CopyFile  string   `json:"copy_file,omitempty"`
	CopyTopic string   `json:"copy_topic,omitempty"`
	Sending   *Sending `json:"replay,omitempty"`
}

// storedFile has its entry at the top in version 1, and its entries in Groups in version 2.
type storedFile struct {
	storedHeader
	storedEntry
	Groups []storedEntry `json:"groups,omitempty"`
	// Checksum is missing from the entries of the first release.
	Checksum string `json:"checksum,omitempty"`
}

type storedChange struct {
	Topic     string        `json:"topic"`
	Partition int32         `json:"partition"`
	Before    *storedCommit `json:"before"`
	After     *storedCommit `json:"after"`
	Settled   bool          `json:"settled"`
	Stored    *storedCommit `json:"stored"`
	Refusal   string        `json:"refusal,omitempty"`
}

type storedCommit struct {
	Offset      int64  `json:"offset"`
	LeaderEpoch *int32 `json:"leader_epoch,omitempty"`
	Metadata    string `json:"metadata,omitempty"`
}

// encode takes the time and the author from the first entry.
func encode(cluster string, entries ...*Entry) ([]byte, error) {
	first := entries[0]
	stored := storedFile{storedHeader: storedHeader{version, cluster, first.Time.UTC(), first.User, first.Host}}
	for _, e := range entries {
		entry := storedEntry{Group: e.Group, Kind: e.Kind, Detail: e.Detail, CopyFile: e.Copy.File, CopyTopic: e.Copy.Topic, Sending: e.Sending}
		for _, c := range e.Changes {
			entry.Changes = append(entry.Changes,
				storedChange{c.Topic, c.Partition, store(c.Before), store(c.After), c.Settled, store(c.Stored), c.Refusal})
		}
		stored.Groups = append(stored.Groups, entry)
	}
	if len(entries) == 1 {
		stored.Version, stored.storedEntry, stored.Groups = oneGroupVersion, stored.Groups[0], nil
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	stored.Checksum = checksum(data)
	data, err = json.Marshal(stored)
	return append(data, '\n'), err
}

// checksum covers every other field of a valid JSON object, including those that a later lagtop adds, but not its layout.
func checksum(object []byte) string {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	_ = decoder.Decode(&fields)
	delete(fields, "checksum")
	sorted, _ := json.Marshal(fields) // all of it came from JSON
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(sorted))
}

// intact is as much as can be told of an entry that has no checksum.
func (s *storedFile) intact(data []byte) bool {
	if s.Checksum != "" {
		return s.Checksum == checksum(data)
	}
	return s.Version == oneGroupVersion && s.Group != "" && utf8.Valid(data)
}

func decode(id int, data []byte) ([]Entry, error) {
	var stored storedFile
	err := json.Unmarshal(data, &stored)
	switch {
	case stored.Version > version:
		return nil, fmt.Errorf("a newer lagtop wrote it, in format %d", stored.Version)
	case len(data) == 0:
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, err
	case stored.Version < 1:
		return nil, errors.New("it names no format version")
	case !stored.intact(data):
		return nil, errors.New("it is damaged")
	case stored.Version == oneGroupVersion:
		stored.Groups = []storedEntry{stored.storedEntry}
	}
	entries := make([]Entry, len(stored.Groups))
	for i, s := range stored.Groups {
		entries[i] = Entry{
			ID: id, Time: stored.Time, User: stored.User, Host: stored.Host,
			Group: s.Group, Kind: s.Kind, Detail: s.Detail, Copy: plan.Keep{File: s.CopyFile, Topic: s.CopyTopic}, Sending: s.Sending,
		}
		entries[i].Changes, err = loadChanges(s.Changes)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func loadChanges(stored []storedChange) (changes []Change, err error) {
	for i, c := range stored {
		p := model.TopicPartition{Topic: c.Topic, Partition: c.Partition}
		outOfOrder := i > 0 && changes[i-1].Compare(p) >= 0
		if p.Partition < 0 || c.Before.load().Value.Offset < 0 || outOfOrder {
			return nil, fmt.Errorf("its row for %s is damaged", p)
		}
		changes = append(changes, Change{p, c.Before.load(), c.After.load(), c.Settled, c.Stored.load(), c.Refusal})
	}
	return changes, nil
}

func store(commit model.Maybe[model.Commit]) *storedCommit {
	if !commit.Known {
		return nil
	}
	stored := &storedCommit{Offset: commit.Value.Offset, Metadata: commit.Value.Metadata}
	if epoch, known := commit.Value.LeaderEpoch.Get(); known {
		stored.LeaderEpoch = &epoch
	}
	return stored
}

func (s *storedCommit) load() model.Maybe[model.Commit] {
	if s == nil {
		return model.Maybe[model.Commit]{}
	}
	commit := model.Commit{Offset: s.Offset, Metadata: s.Metadata}
	if s.LeaderEpoch != nil {
		commit.LeaderEpoch = model.Some(*s.LeaderEpoch)
	}
	return model.Some(commit)
}
