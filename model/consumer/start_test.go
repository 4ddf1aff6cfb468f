package consumer

import (
	"testing"
	"time"

	"lagtop/model"
)

func TestPlaces(t *testing.T) {
	now := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	for text, want := range map[string]Seek{
		" Earliest ":       {Start: Start{Kind: AtBeginning}},
		"commit":           {},
		"1,200":            {Start: Start{Kind: AtOffset, N: 1200}},
		"last 3":           {Start: Start{Kind: AtLast, N: 3}},
		"15m ago":          {Start: Start{Kind: AtTime, Time: now.Add(-15 * time.Minute)}},
		"2027-01-04 02:00": {Start: Start{Kind: AtTime, Time: now.Add(-time.Hour)}},
		"orders.eu/3 -5":   {Start{Kind: AtLast, N: 5}, model.Some(model.TopicPartition{Topic: "orders.eu", Partition: 3})},
	} {
		if got, err := ParseSeek(text, now, time.UTC); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "soon", "1,2", "99999999999999999999", "orders/3"} {
		if got, err := ParseSeek(text, now, time.UTC); err == nil {
			t.Errorf("%q is taken for %+v", text, got)
		}
	}
}

func FuzzPlaces(f *testing.F) {
	for _, seed := range []string{"orders/3 -5", "1,200", "15m ago", "2027-01-04T02:00+05:30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if seek, err := ParseSeek(text, time.Unix(1e9, 0), time.UTC); err == nil && (seek.N < 0 || seek.Only.Value.Partition < 0) {
			t.Errorf("%q is taken for %+v", text, seek)
		}
	})
}
