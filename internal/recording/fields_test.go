package recording

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"lagtop/model"
)

// leftOut are the fields that a recording does not hold. No rule may depend on one.
var leftOut = map[reflect.Type][]string{
	reflect.TypeFor[model.Group]():     {"Summary", "CommitsDigest", "MembersDigest"}, // worked out from the rest
	reflect.TypeFor[model.Row]():       {"Metadata"},                                  // a consumer may put anything there
	reflect.TypeFor[model.Snapshot]():  {"Partitions"},                                // only for another exporter's metrics
	reflect.TypeFor[model.KeySample](): {"Key"},                                       // record content
}

// scrambler sets every field that reflection finds, so a field added to the model is tested at once.
type scrambler struct {
	*rand.Rand
	// chance is that of changing a value.
	chance float64
}

func (s scrambler) scramble(v reflect.Value) {
	change := s.Float64() < s.chance
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		if change {
			v.Set(reflect.ValueOf(pick(s, time.Time{}, time.Unix(1_800_000_000, s.Int64N(1e12)), time.UnixMilli(s.Int64()), time.UnixMilli(-s.Int64N(1e9)))))
		}
	case v.Type() == reflect.TypeFor[model.Offset]():
		if offset := v.Interface().(model.Offset).Value(); change {
			v.Set(reflect.ValueOf(model.OffsetOf(pick(s, 0, -1, math.MaxInt64, s.Int64(), offset+s.Int64N(100)))))
		}
	case v.Kind() == reflect.Struct:
		if trail, is := reflect.TypeAssert[*model.CommitTrail](v.Addr()); is {
			trail.SetPace(*scrambled(trail.Pace(), s.Rand, s.chance))
		}
		for field, value := range v.Fields() {
			if field.Name != "pace" && !slices.Contains(leftOut[v.Type()], field.Name) {
				s.scramble(value)
			}
		}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(s.resized(v, change))
		}
		for i := range v.Len() {
			s.scramble(v.Index(i))
		}
	case !change:
	case v.Type() == reflect.TypeFor[model.Status]():
		v.SetInt(s.Int64N(int64(model.StatusUnreachable) + 1))
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString(pick(s, "", "a", "b", "\xff\x00\x1b", fmt.Sprint("name-", s.IntN(100))))
	case v.CanInt():
		v.SetInt(pick(s, 0, -1, math.MinInt64, math.MaxInt64, s.Int64(), v.Int()+s.Int64N(100)))
	case v.CanUint():
		v.SetUint(s.Uint64())
	case v.CanFloat():
		v.SetFloat(s.NormFloat64())
	default:
		panic("teach the scrambler about " + v.Type().String())
	}
}

// resized is a copy of a slice, in which a change drops some items and inserts others.
func (s scrambler) resized(v reflect.Value, change bool) reflect.Value {
	out := reflect.Zero(v.Type())
	for i := range v.Len() + 1 {
		for change && out.Len() < 3 && s.IntN(3) > 0 {
			out = reflect.Append(out, reflect.Zero(v.Type().Elem()))
		}
		if i < v.Len() && (!change || s.IntN(3) > 0) {
			out = reflect.Append(out, v.Index(i))
		}
	}
	return out
}

func pick[T any](s scrambler, choices ...T) T { return choices[s.IntN(len(choices))] }

func scrambled[T any](value T, random *rand.Rand, chance float64) *T {
	scrambler{random, chance}.scramble(reflect.ValueOf(&value).Elem())
	return &value
}

// bothUnknown takes two unknown values for equal, whatever their sources left in them.
var bothUnknown = cmp.FilterPath(func(path cmp.Path) bool {
	if !strings.HasPrefix(path.Last().Type().Name(), "Maybe[") {
		return false
	}
	isUnknown := func(v reflect.Value) bool { return v.IsValid() && !v.FieldByName("Known").Bool() }
	a, b := path.Last().Values()
	return isUnknown(a) && isUnknown(b)
}, cmp.Ignore())

const mend = "A new field needs the next number in columns.go and one line where its type is described; or list it in leftOut"

func TestEveryFieldIsStoredOrLeftOutOnPurpose(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		header := scrambled(Header{}, random, 1)
		header.Midway = false // which alters what is read, and has a test of its own
		refreshes := []Refresh{snapshotRefresh(scrambled(model.Snapshot{}, random, 1))}
		for _, chance := range []float64{0, 0.02, 0.2, 0.5, 1, 0.02} {
			refreshes = append(refreshes, snapshotRefresh(scrambled(*refreshes[len(refreshes)-1].Snapshot, random, chance)))
		}

		file := mustOpen(t, encode(t, *header, refreshes))
		if diff := cmp.Diff(*header, file.Header, bothUnknown); diff != "" {
			t.Fatalf("%s:\n%s", mend, diff)
		}
		for i, got := range readAll(t, file) {
			if diff := cmp.Diff(refreshes[i].Snapshot, got.Snapshot, cmpopts.EquateEmpty(), bothUnknown); diff != "" {
				t.Fatalf("seed %d, refresh %d. %s:\n%s", seed, i, mend, diff)
			}
		}
	}
}

func TestCommitMetadataLeavesNoTrace(t *testing.T) {
	with := func(metadata string) []byte {
		groups := []model.Group{{Name: "billing", Rows: []model.Row{{Metadata: metadata}}}}
		return encode(t, Header{}, []Refresh{snapshotRefresh(&model.Snapshot{Groups: groups})})
	}
	if !bytes.Equal(with("token=hunter2"), with("")) {
		t.Error("the metadata changes the file")
	}
}

func TestRowsThatAreSharedAreReadAsShared(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	row := func() []model.Row { return []model.Row{*scrambled(model.Row{}, random, 1)} }
	first := &model.Snapshot{Groups: []model.Group{{Name: "busy", Rows: row()}, {Name: "idle", Rows: row()}}}
	second := &model.Snapshot{Groups: []model.Group{{Name: "busy", Rows: row()}, first.Groups[1]}}
	got := readAll(t, mustOpen(t, encode(t, Header{}, []Refresh{snapshotRefresh(first), snapshotRefresh(second)})))
	if diff := cmp.Diff(second, got[1].Snapshot, cmpopts.EquateEmpty(), bothUnknown); diff != "" {
		t.Error(diff)
	}
	if !model.Same(got[0].Snapshot.Groups[1].Rows, got[1].Snapshot.Groups[1].Rows) {
		t.Error("the idle group's rows were stored again")
	}
}

func TestTimesOfVersion1AreReadAsTimestampsWithoutDrift(t *testing.T) {
	times := []model.Maybe[time.Time]{model.Some(time.Unix(1_800_000_000, 900_000)), model.Some(time.Unix(1_800_000_000, 1_100_000)), {}, model.Some(time.Unix(7, 0))}
	block, err := new(encoder).block(kindWhole, time.Time{}, func(c *coder) {
		var was model.Maybe[time.Time]
		for _, at := range times {
			maybe(c, colHeadTime, &at, was, c.time)
			was = at
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	got := make([]model.Timestamp, len(times))
	err = decode(bytes.NewReader(block[prefixBytes:]), maxMemoryBytes, func(c *coder) {
		var was model.Timestamp
		for i := range got {
			c.maybeTimestamp(colHeadTime, &got[i], was, was)
			was = got[i]
		}
	})
	want := []model.Timestamp{model.UnixMilli(1_800_000_000_000), model.UnixMilli(1_800_000_000_001), 0, model.UnixMilli(7000)}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
