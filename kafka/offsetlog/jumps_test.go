package offsetlog

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

func TestJumpsAreFoundWhileFollowingAndInThePast(t *testing.T) {
	commits := func(offsets ...int64) (records []*kgo.Record) {
		for _, offset := range offsets {
			records = append(records, commitRecord("billing", 0, offset, 3))
		}
		return records
	}
	members := func(n int) []*kgo.Record {
		value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "connect", CurrentStateTimestamp: -1, Members: make([]kmsg.GroupMetadataValueMember, n)}
		return []*kgo.Record{{Key: classicRecord("billing", 1, 3).Key, Value: value.AppendTo(nil)}}
	}
	deleted := commits(0)
	deleted[0].Value = nil
	readsOn := commits(901, 902, 903, 904, 905, 906, 907, 908)
	for name, c := range map[string]struct {
		log  [][]*kgo.Record
		want []string
	}{
		"a rewind long before the last commits": {[][]*kgo.Record{commits(700, 800, 0, 0, 40, 80), readsOn}, []string{"800>0 then 40"}},
		"a skip between two runs":               {[][]*kgo.Record{commits(100), members(0), commits(900), members(1), readsOn}, []string{"100>900 outside"}},
		"a consumer that never joins":           {[][]*kgo.Record{commits(100), members(0), readsOn}, nil},
		"a topic that was created again":        {[][]*kgo.Record{commits(5000), deleted, readsOn}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Options{Budget: 1 << 30})
			r.catchUp()
			records, began := slices.Concat(c.log...), time.Now().Add(-time.Minute).Truncate(time.Second)
			for i, record := range records {
				records[i] = &kgo.Record{Key: record.Key, Value: record.Value, Timestamp: began.Add(time.Duration(i) * time.Second)}
			}
			r.write(began, records...)
			followed := r.catchUp()
			r.open(waiting(1 << 30))
			for how, log := range map[string]*model.OffsetLog{"followed": &followed.OffsetLog, "past": &r.refresh().OffsetLog} {
				var got []string
				for _, j := range log.Group("billing").Jumps {
					text := fmt.Sprint(j.From, ">", j.To)
					if j.Outside {
						text += " outside"
					}
					if j.Next.Known {
						text += fmt.Sprint(" then ", j.Next.Value)
					}
					got = append(got, text)
				}
				if !slices.Equal(got, c.want) {
					t.Errorf("%s: got %q, want %q", how, got, c.want)
				}
			}
		})
	}
}
