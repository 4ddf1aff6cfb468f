package ledger

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"lagtop/internal/testkit/seeded"
	"lagtop/model"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.steps", "150") // rapid defines it
	seeded.Main(m, 400)
}

const logLength = 24

// world is a broker and a user around a ledger, with every answer free to come late.
type world struct {
	ledger     *Ledger
	partitions []model.TopicPartition
	holds      map[model.TopicPartition][]bool // whether each offset has a record
	stored     map[model.TopicPartition]model.Maybe[int64]
	owned      map[model.TopicPartition]bool
	delivered  map[model.TopicPartition]map[int64]bool
	generation int

	buffer  []*model.Record
	fetches []FetchPosition
	reads   []read
	dialogs []commit
	sent    *commit
}

type read struct {
	mark      Mark
	partition model.TopicPartition
	committed model.Maybe[int64]
}

type commit struct {
	Proposal
	confirmed  bool
	generation int
	outcomes   []model.WriteOutcome // nil until the broker has seen it
}

func newWorld(t *rapid.T) *world {
	w := &world{
		ledger: New(), holds: map[model.TopicPartition][]bool{}, stored: map[model.TopicPartition]model.Maybe[int64]{},
		owned: map[model.TopicPartition]bool{}, delivered: map[model.TopicPartition]map[int64]bool{},
	}
	for i := range int32(2) {
		p := model.TopicPartition{Topic: "orders", Partition: i}
		w.partitions = append(w.partitions, p)
		w.holds[p] = rapid.SliceOfN(rapid.SampledFrom([]bool{true, true, true, false}), logLength, logLength).Draw(t, "log")
		w.delivered[p] = map[int64]bool{}
		if rapid.Bool().Draw(t, "has a commit") {
			w.stored[p] = model.Some(rapid.Int64Range(0, 8).Draw(t, "commit"))
		}
		w.assign(p)
	}
	return w
}

func (w *world) assign(p model.TopicPartition) {
	w.owned[p] = true
	if !w.ledger.Assign(p, w.stored[p]) {
		w.ledger.Origin(p, 0)
		w.ledger.Seek(p, w.stored[p].Value)
	}
}

// take removes and returns any one of the things that are waiting.
func take[T any](t *rapid.T, waiting *[]T) T {
	if len(*waiting) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(*waiting)-1).Draw(t, "which")
	taken := (*waiting)[i]
	*waiting = slices.Delete(*waiting, i, i+1)
	return taken
}

func (w *world) partition(t *rapid.T) model.TopicPartition {
	return rapid.SampledFrom(w.partitions).Draw(t, "partition")
}

func (w *world) unseen(p model.TopicPartition, from, to int64) (n int64) {
	for offset := from; offset < to; offset++ {
		if w.holds[p][offset] && !w.delivered[p][offset] {
			n++
		}
	}
	return n
}

func (w *world) send(t *rapid.T, c commit) {
	if len(c.Moves) == 0 || w.ledger.Send(c.Proposal) != nil {
		return
	}
	if w.sent != nil {
		t.Fatal("two commits are under way at once")
	}
	if c.generation != w.generation {
		t.Fatal("a commit of a past generation was sent")
	}
	for _, move := range c.Moves {
		if !w.owned[move.TopicPartition] {
			t.Fatalf("a commit of %s was sent, which is not owned", move.TopicPartition)
		}
	}
	w.sent = &c
}

// store is the broker's side, and holds the properties.
func (w *world) store(t *rapid.T, c *commit, move Move) {
	p, old := move.TopicPartition, w.stored[move.TopicPartition]
	unseen := w.unseen(p, old.Value, move.New)
	switch {
	case !c.confirmed && unseen > 0:
		t.Fatalf("%s went from %v to %d unasked, past %d undelivered records", p, old, move.New, unseen)
	case !c.confirmed && move.New < old.Value:
		t.Fatalf("%s went back from %v to %d unasked", p, old, move.New)
	case c.confirmed && move.Old == old && unseen > move.Unseen:
		t.Fatalf("%s passed %d undelivered records, and the user was told of %d", p, unseen, move.Unseen)
	case c.confirmed && move.Old == old && move.New < old.Value && !move.Back():
		t.Fatalf("%s went back, and the user was not told", p)
	}
	w.stored[p] = model.Some(move.New)
}

func (w *world) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"fetch": func(t *rapid.T) {
			if position, ok := w.ledger.FetchPosition(w.partition(t)); ok {
				w.fetches = append(w.fetches, position)
			}
		},
		"a fetch is answered": func(t *rapid.T) {
			position := take(t, &w.fetches)
			next := min(logLength, position.Offset+rapid.Int64Range(0, 6).Draw(t, "offsets"))
			var offsets []int64
			for offset := position.Offset; offset < next; offset++ {
				if w.holds[position.TopicPartition][offset] {
					offsets = append(offsets, offset)
				}
			}
			before := w.ledger.Positions(position.TopicPartition)
			if !w.ledger.Fetched(position, offsets, next) {
				return
			}
			if !before.Owned || before.Position != model.Some(position.Offset) {
				t.Fatalf("a late answer from %d moved the position %v", position.Offset, before.Position)
			}
			for _, offset := range offsets {
				w.buffer = append(w.buffer, &model.Record{TopicPartition: position.TopicPartition, Offset: offset})
			}
		},
		"deliver": func(t *rapid.T) {
			record := take(t, &w.buffer)
			w.delivered[record.TopicPartition][record.Offset] = true
			w.ledger.Delivered(record.TopicPartition, record.Offset, record.Offset)
		},
		"seek": func(t *rapid.T) { w.ledger.Seek(w.partition(t), rapid.Int64Range(0, logLength).Draw(t, "offset")) },
		"rebalance": func(t *rapid.T) {
			w.generation++
			w.ledger.Rebalancing()
			p := w.partition(t)
			w.owned[p] = false
			w.ledger.Revoke(p)
			if w.sent != nil && w.sent.outcomes == nil { // the broker fences it
				w.sent.outcomes = slices.Repeat([]model.WriteOutcome{model.WriteRefused}, len(w.sent.Moves))
			}
			if rapid.Bool().Draw(t, "another member commits") {
				w.stored[p] = model.Some(rapid.Int64Range(0, logLength).Draw(t, "commit"))
			}
			if rapid.IntRange(0, 3).Draw(t, "comes back") > 0 {
				w.assign(p)
			}
			w.ledger.Rebalanced()
		},
		"commit what is due": func(t *rapid.T) { w.send(t, commit{Proposal: w.ledger.Due(), generation: w.generation}) },
		"press the commit key": func(t *rapid.T) {
			if proposal, err := w.ledger.Propose(take(t, &w.buffer)); err == nil {
				w.dialogs = append(w.dialogs, commit{Proposal: proposal, confirmed: true, generation: w.generation})
			}
		},
		"confirm": func(t *rapid.T) { w.send(t, take(t, &w.dialogs)) },
		"the broker gets a commit": func(t *rapid.T) {
			if w.sent == nil || w.sent.outcomes != nil {
				t.Skip()
			}
			for _, move := range w.sent.Moves {
				outcome := rapid.SampledFrom([]model.WriteOutcome{model.WriteStored, model.WriteStored, model.WriteRefused, model.WriteUnknown}).Draw(t, "outcome")
				// Like the session, the broker's side first checks the old offset.
				if move.Old != w.stored[move.TopicPartition] && w.sent.confirmed {
					outcome = model.WriteRefused
				}
				if outcome == model.WriteStored || outcome == model.WriteUnknown && !move.Back() && rapid.Bool().Draw(t, "stored all the same") {
					w.store(t, w.sent, move)
				}
				w.sent.outcomes = append(w.sent.outcomes, outcome)
			}
		},
		"a commit is answered": func(t *rapid.T) {
			if w.sent == nil || w.sent.outcomes == nil {
				t.Skip()
			}
			w.ledger.Settle(w.sent.Proposal, w.sent.outcomes)
			w.sent = nil
		},
		"read the offsets": func(t *rapid.T) {
			p := w.partition(t)
			w.reads = append(w.reads, read{w.ledger.Mark(), p, w.stored[p]})
		},
		"a read is answered": func(t *rapid.T) {
			r := take(t, &w.reads)
			w.ledger.Observe(r.mark, r.partition, r.committed)
		},
	}
}

func TestNothingUndeliveredIsCommittedAndNothingMovesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(newWorld(t).actions()) })
}

func TestSpansAreASetOfOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set spans
		var want [41]bool
		offset := rapid.Int64Range(0, 40)
		for range rapid.IntRange(0, 8).Draw(t, "spans") {
			from, to := offset.Draw(t, "from"), offset.Draw(t, "to")
			set.add(from, to)
			for i := from; i < to; i++ {
				want[i] = true
			}
		}
		floor := rapid.Int64Range(0, 20).Draw(t, "floor")
		set.dropBelow(floor)
		clear(want[:floor])

		from, to := offset.Draw(t, "from"), offset.Draw(t, "to")
		var count int64
		for i := from; i < to; i++ {
			if want[i] {
				count++
			}
		}
		if got := set.count(from, to); got != count {
			t.Fatalf("%v has %d of %d..%d, want %d", set, got, from, to, count)
		}
		if got, missing := set.firstMissing(from), from+int64(slices.Index(want[from:], false)); got != missing {
			t.Fatalf("%v first lacks %d from %d, want %d", set, got, from, missing)
		}
	})
}
