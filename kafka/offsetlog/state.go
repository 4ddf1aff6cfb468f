package offsetlog

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"lagtop/model"
)

// inbox is where errands leave what they have read until the next snapshot.
type inbox struct {
	mu         sync.Mutex
	deliveries []delivery
	retention  model.Maybe[time.Duration]
}

func (in *inbox) put(d delivery) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.deliveries = append(in.deliveries, d)
}

func (in *inbox) setRetention(retention time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.retention = model.Some(retention)
}

func (in *inbox) empty() ([]delivery, model.Maybe[time.Duration]) {
	in.mu.Lock()
	defer in.mu.Unlock()
	deliveries := in.deliveries
	in.deliveries = nil
	return deliveries, in.retention
}

// ledger adds deliveries up into what a snapshot shows.
type ledger struct {
	coverage []model.Coverage
	commits  map[string]model.GroupCommits
	sorted   []model.GroupCommits
	skipped  int64
	// held are deliveries that name a topic which is newer than the last snapshot.
	held []delivery
}

// take returns the deliveries' records, with topics named as in the snapshot.
func (l *ledger) take(deliveries []delivery, snapshot *model.Snapshot, mayHold bool) (records []model.GroupRecord) {
	deliveries, l.held = append(l.held, deliveries...), nil
	names := topicNames{snapshot: snapshot}
	l.coverage = slices.Clone(l.coverage)
	changed := false
	for _, d := range deliveries {
		waiting := slices.ContainsFunc(l.held, func(held delivery) bool { return held.partition == d.partition })
		if waiting || mayHold && d.at.After(snapshot.Time) && !names.knowsAll(d.records) {
			l.held = append(l.held, d)
			continue
		}
		names.resolve(d.records)
		records = append(records, d.records...)
		l.coverage[d.partition], l.skipped = d.coverage, l.skipped+d.skipped
		if d.replace {
			maps.DeleteFunc(l.commits, func(group string, _ model.GroupCommits) bool {
				return model.OffsetsPartition(group, len(l.coverage)) == d.partition
			})
		}
		for _, commits := range d.commits {
			if l.commits[commits.Group] = commits; len(commits.Trails) == 0 && !commits.EmptySince.Known {
				delete(l.commits, commits.Group)
			}
		}
		changed = changed || d.replace || len(d.commits) > 0
	}
	if changed {
		l.sorted = slices.SortedFunc(maps.Values(l.commits), func(a, b model.GroupCommits) int { return strings.Compare(a.Group, b.Group) })
	}
	return records
}

// dateCommits fills in the time of each row's last commit. A commit that has
// moved on since the log was read gets none, unless that was after fresh.
func dateCommits(snapshot *model.Snapshot, fresh time.Time) {
	log := &snapshot.OffsetLog
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		commits := log.Group(group.Name)
		current := commits != nil && log.Covers(group.Name).ReadAt.After(fresh)
		for j := range group.Rows {
			row := &group.Rows[j]
			row.CommittedAt = model.Maybe[time.Time]{}
			if trail := commits.Trail(row.TopicPartition); trail != nil && row.Committed.Known && (current || trail.Offset == row.Committed.Value) {
				row.CommittedAt = model.Some(trail.At)
			}
		}
	}
}

// topicNames turns the topic ids of KIP-848 records into names.
type topicNames struct {
	snapshot *model.Snapshot
	byID     map[string]string
}

func (t *topicNames) lookUp(id string) (name string, known bool) {
	if t.byID == nil {
		t.byID = make(map[string]string, len(t.snapshot.Topics))
		for i := range t.snapshot.Topics {
			t.byID[string(t.snapshot.Topics[i].ID[:])] = t.snapshot.Topics[i].Name
		}
	}
	name, known = t.byID[id]
	return name, known
}

func (t *topicNames) knowsAll(records []model.GroupRecord) bool {
	for i := range records {
		for _, p := range partitionsByID(&records[i]) {
			if _, known := t.lookUp(p.Topic); !known {
				return false
			}
		}
	}
	return true
}

// resolve calls a topic that is deleted, or hidden from us, by its id as Kafka prints it.
func (t *topicNames) resolve(records []model.GroupRecord) {
	for i := range records {
		partitions := partitionsByID(&records[i])
		for j, p := range partitions {
			name, known := t.lookUp(p.Topic)
			if !known {
				name = "<" + base64.RawURLEncoding.EncodeToString([]byte(p.Topic)) + ">"
			}
			partitions[j].Topic = name
		}
		slices.SortFunc(partitions, model.TopicPartition.Compare)
	}
}

func partitionsByID(record *model.GroupRecord) []model.TopicPartition {
	switch record.Kind {
	case model.RecordTarget:
		return record.Members[0].Target
	case model.RecordAssignment:
		return record.Members[0].Assigned
	}
	return nil
}
