package consume

import (
	"context"
	"math"
	"slices"
	"time"

	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

const (
	// retryPause is the time before anything that failed is tried again.
	retryPause = time.Second
	// idlePause keeps fetch.max.wait.ms=0 from spinning at the end of a log.
	idlePause = 50 * time.Millisecond
	// answerBytes is the most that one fetch asks for, whatever fetch.max.bytes allows.
	answerBytes = 16 << 20
)

// reads is the state of a session's locating and fetching.
type reads struct {
	reader *fetch.Reader
	// lanes has the jobs under way, and idle the decoders that none is using.
	lanes              map[lane]context.CancelFunc
	idle               []*fetch.Decoder
	routing, assigning bool
	// turn rotates the partitions in a fetch, so that none is always last.
	turn int
	// revokes counts the partitions that were given up.
	revokes int
	// atStart has each topic's partition count when the session began; nil until that is known.
	atStart map[string]int
}

// lane is a kind of job at one leader, of which one runs at a time. So a slow
// broker delays only its own partitions, and a long poll only those at their end.
type lane struct {
	leader int32
	kind   laneKind
}

type laneKind uint8

const (
	locating laneKind = iota
	catchingUp
	tailing
)

func newReads(pool *conn.Pool) reads {
	return reads{reader: fetch.NewReader(pool), lanes: map[lane]context.CancelFunc{}}
}

func (r *reads) predates(p model.TopicPartition) bool {
	return r.atStart == nil || int(p.Partition) < r.atStart[p.Topic]
}

// stepReads starts a job in every free lane that has work.
func (s *Session) stepReads() {
	now := time.Now()
	work := map[lane][]*partition{}
	var unrouted []*partition
	for _, p := range s.partitions {
		if !p.assigned || p.busy || now.Before(p.retryAt) {
			continue
		}
		_, positioned := s.ledger.Claim(p.TopicPartition)
		kind := catchingUp
		switch {
		case p.wanted != nil:
			kind = locating
		case !positioned || p.paused || s.outlet.appetite(p) == 0:
			continue
		case s.caughtUp(p):
			kind = tailing
		}
		if leader, err := s.reads.reader.Leader(p.TopicPartition); err != nil {
			unrouted = append(unrouted, p)
		} else if in := (lane{leader, kind}); s.reads.lanes[in] == nil {
			work[in] = append(work[in], p)
		}
	}
	s.route(unrouted)
	for in, partitions := range work {
		if in.kind == locating {
			s.locate(in, partitions)
		} else {
			s.fetch(in, partitions)
		}
	}
}

func (s *Session) route(partitions []*partition) {
	if s.reads.routing || len(partitions) == 0 {
		return
	}
	s.reads.routing = true
	names := namesOf(partitions)
	s.background(func() func() {
		_, unled := s.reads.reader.Route(s.scope, names)
		return func() {
			s.reads.routing = false
			for _, p := range partitions {
				if err := unled[p.TopicPartition]; err != nil {
					s.fail(p, err)
				}
			}
		}
	})
}

func namesOf(partitions []*partition) []model.TopicPartition {
	names := make([]model.TopicPartition, len(partitions))
	for i, p := range partitions {
		names[i] = p.TopicPartition
	}
	return names
}

// occupy runs a job in a lane. What it returns is called for each of the
// partitions, by index, whose answer is still wanted.
func (s *Session) occupy(in lane, partitions []*partition, job func(context.Context, *fetch.Decoder) (each func(int))) {
	ctx, cancel := context.WithCancel(s.scope)
	s.reads.lanes[in] = cancel
	versions := make([]int, len(partitions))
	for i, p := range partitions {
		p.busy, versions[i] = true, p.version
	}
	decoder := new(fetch.Decoder)
	if last := len(s.reads.idle) - 1; last >= 0 {
		decoder, s.reads.idle = s.reads.idle[last], s.reads.idle[:last]
	}
	s.background(func() func() {
		each := job(ctx, decoder)
		return func() {
			abandoned := ctx.Err() != nil
			cancel()
			delete(s.reads.lanes, in)
			s.reads.idle = append(s.reads.idle, decoder)
			for i, p := range partitions {
				if p.busy = false; p.version == versions[i] && !abandoned {
					each(i)
				}
			}
		}
	})
}

// abandonReads ends the jobs under way, so that a seek waits for no long poll.
func (s *Session) abandonReads() {
	for _, cancel := range s.reads.lanes {
		cancel()
	}
}

func (s *Session) fetch(in lane, partitions []*partition) {
	s.reads.turn++
	first := s.reads.turn % len(partitions)
	partitions = slices.Concat(partitions[first:], partitions[:first])

	limits := s.options.Settings.Fetch
	wants := make([]fetch.Want, len(partitions))
	claims := make([]ledger.Claim, len(partitions))
	digesters := make([]digester, len(partitions))
	appetite := 0
	for i, p := range partitions {
		claims[i], _ = s.ledger.Claim(p.TopicPartition)
		wants[i] = fetch.Want{TopicPartition: p.TopicPartition, Offset: claims[i].Offset}
		digesters[i] = s.outlet.digester(p)
		appetite = max(appetite, s.outlet.appetite(p))
	}
	limits.PartitionBytes = min(limits.PartitionBytes, int32(min(appetite, math.MaxInt32)))
	limits.MaxBytes = min(limits.MaxBytes, max(answerBytes, limits.MinBytes))

	s.occupy(in, partitions, func(ctx context.Context, decoder *fetch.Decoder) func(int) {
		began := time.Now()
		parts, err := fetch.From(ctx, s.fetches, in.leader, wants, limits)
		if err != nil {
			return func(i int) { s.fail(partitions[i], err) }
		}
		if !slices.ContainsFunc(parts, func(part fetch.Part) bool { return len(part.Batches) > 0 }) {
			time.Sleep(idlePause - time.Since(began))
		}
		parcels := make([]parcel, len(parts))
		for i := range parts {
			if len(parts[i].Batches) > 0 {
				parcels[i] = digesters[i](ctx, decoder, &parts[i])
			}
			parts[i].Batches = nil
		}
		return func(i int) { s.fetched(partitions[i], claims[i], &parts[i], parcels[i]) }
	})
}

func (s *Session) fetched(p *partition, claim ledger.Claim, part *fetch.Part, got parcel) {
	switch {
	case !s.ledger.Holds(claim):
	case fetch.OutOfRange(part.Err):
		// What was read stays, since it may be all that is left of those records.
		p.wanted = &place{Start: consumer.Start{Kind: consumer.AtOffset, N: claim.Offset}, fellOut: true}
		s.rest(p, idlePause)
	case part.Err != nil:
		s.fail(p, part.Err)
	default:
		p.log, p.problem = part.Log, nil
		if got.accept != nil && s.ledger.Fetched(claim, got.records, got.next) {
			got.accept()
		}
	}
}

// fail sets a partition aside for a while. A leader that has moved is followed
// at once and without a word, unless that fails too.
func (s *Session) fail(p *partition, err error) {
	if fetch.Moved(err) {
		s.reads.reader.Forget(p.TopicPartition)
		if p.problem == nil && time.Since(p.retryAt) > s.cluster.Timeout()+retryPause {
			s.rest(p, idlePause)
			return
		}
	}
	p.problem = err
	s.rest(p, retryPause)
}

func (s *Session) rest(p *partition, pause time.Duration) {
	p.retryAt = time.Now().Add(pause)
	s.after(pause, func() {})
}
