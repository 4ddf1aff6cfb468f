package offsetlog

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/model"
)

func TestAScanTakesANegativeCommitForNone(t *testing.T) {
	r := newRig(t, Options{})
	tombstone := &kgo.Record{Key: commitRecord("billing", 0, 0, 3).Key}
	r.write(time.Now(), commitRecord("billing", 0, 0, 3), commitRecord("billing", 0, -1, 3), commitRecord("billing", 0, 7, 3), tombstone)
	if _, err := r.reader.admin.Metadata(t.Context(), model.OffsetsTopic); err != nil {
		t.Fatal(err)
	}
	var deleted []bool
	_, err := NewScanner(r.reader.admin, r.partition, "billing").Scan(t.Context(), 0, 4, 1<<20, func(c Commit) { deleted = append(deleted, c.Deleted) })
	if want := []bool{false, true, false, true}; err != nil || !slices.Equal(deleted, want) {
		t.Errorf("deleted: %v, %v; want %v", deleted, err, want)
	}
}
