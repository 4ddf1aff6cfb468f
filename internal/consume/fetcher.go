package consume

import (
	"context"
	"errors"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// idlePause keeps fetch.max.wait.ms=0 from spinning at the end of a log.
const idlePause = 50 * time.Millisecond

// fetcher is the state of a session's requests to the partitions' leaders.
type fetcher struct {
	// running cancels the jobs under way, and decoders are those that none is using.
	running  map[slot]context.CancelFunc
	decoders []*fetch.Decoder
	// routing is set while leaders are being looked up.
	routing bool
	// missing has the partitions whose topic is about to be looked up, since it may be deleted.
	missing []*Partition
	// rotation shifts the partitions in each fetch, so that none is always last.
	rotation int
	size     fetchSize
}

// slot is a kind of job at one leader, of which one runs at a time. So a slow
// broker delays only its own partitions, and a long poll only those at their end.
type slot struct {
	leader int32
	kind   jobKind
}

type jobKind uint8

const (
	locating jobKind = iota
	catchingUp
	tailing
)

func newFetcher() fetcher {
	return fetcher{running: map[slot]context.CancelFunc{}, size: minFetchSize}
}

// stepFetches starts a job in every free slot that has work.
func (l *Loop) stepFetches() {
	now := time.Now()
	work := map[slot][]*Partition{}
	var unrouted []*Partition
	for _, p := range l.partitions {
		kind, due := l.nextJob(p, now)
		if !due {
			continue
		}
		leader, err := l.client.leaders.Leader(p.TopicPartition)
		if at := (slot{leader, kind}); err != nil {
			unrouted = append(unrouted, p)
		} else if l.fetcher.running[at] == nil {
			work[at] = append(work[at], p)
		}
	}
	l.route(unrouted)
	for at, partitions := range work {
		if at.kind == locating {
			l.locate(at, partitions)
		} else {
			l.fetch(at, partitions)
		}
	}
}

func (l *Loop) nextJob(p *Partition, now time.Time) (kind jobKind, due bool) {
	if !p.Assigned || p.busy || now.Before(p.retryAt) {
		return 0, false
	}
	_, positioned := l.Ledger.FetchPosition(p.TopicPartition)
	switch {
	case p.seek != nil:
		return locating, true
	case !positioned || p.Paused || l.output.FetchBytes(p) == 0:
		return 0, false
	case l.CaughtUp(p):
		return tailing, true
	}
	return catchingUp, true
}

// route looks up the leaders of partitions.
func (l *Loop) route(partitions []*Partition) {
	if l.fetcher.routing || len(partitions) == 0 {
		return
	}
	l.fetcher.routing = true
	names := namesOf(partitions)
	l.Go(func(ctx context.Context) func() {
		_, failed := l.client.leaders.Route(ctx, names)
		return func() {
			l.fetcher.routing = false
			for _, p := range partitions {
				if err := failed[p.TopicPartition]; err != nil {
					l.fail(p, err)
				}
			}
		}
	})
}

// runIn runs a job in a slot. What the job returns is called on the loop, with
// the indexes of the partitions whose answer is still wanted.
func (l *Loop) runIn(at slot, partitions []*Partition, job func(context.Context, *fetch.Decoder) (then func(wanted []int))) {
	f := &l.fetcher
	ctx, cancel := context.WithCancel(l.ctx)
	f.running[at] = cancel
	versions := make([]int, len(partitions))
	for i, p := range partitions {
		p.busy, versions[i] = true, p.version
	}
	decoder := new(fetch.Decoder)
	if last := len(f.decoders) - 1; last >= 0 {
		decoder, f.decoders = f.decoders[last], f.decoders[:last]
	}
	l.Go(func(context.Context) func() {
		then := job(ctx, decoder)
		return func() {
			defer cancel()
			delete(f.running, at)
			f.decoders = append(f.decoders, decoder)
			var wanted []int
			for i, p := range partitions {
				p.busy = false
				if p.version == versions[i] {
					wanted = append(wanted, i)
				}
			}
			if ctx.Err() == nil {
				then(wanted)
			}
		}
	})
}

// CancelFetches ends the jobs under way, so that a seek waits for no long poll.
func (l *Loop) CancelFetches() {
	for _, cancel := range l.fetcher.running {
		cancel()
	}
}

func (l *Loop) fetch(at slot, partitions []*Partition) {
	l.fetcher.rotation++
	first := l.fetcher.rotation % len(partitions)
	partitions = slices.Concat(partitions[first:], partitions[:first])

	wantedBytes := 0
	for _, p := range partitions {
		wantedBytes = max(wantedBytes, l.output.FetchBytes(p))
	}
	userLimits := l.options.Settings.Fetch
	limits := l.fetcher.size.limit(userLimits, len(partitions), wantedBytes)
	limits.OnThrottle = func(time.Duration) { l.StepAfter(0) }

	wants := make([]fetch.Want, len(partitions))
	positions := make([]ledger.FetchPosition, len(partitions))
	decoders := make([]DecodeFunc, len(partitions))
	for i, p := range partitions {
		positions[i], _ = l.Ledger.FetchPosition(p.TopicPartition)
		maxBytes := min(max(int(limits.PartitionBytes), p.minFetchBytes), int(userLimits.PartitionBytes))
		wants[i] = fetch.Want{TopicPartition: p.TopicPartition, Offset: positions[i].Offset, MaxBytes: int32(maxBytes)}
		decoders[i] = l.output.Decoder(p)
	}

	l.runIn(at, partitions, func(ctx context.Context, decoder *fetch.Decoder) func([]int) {
		began := time.Now()
		parts, err := fetch.From(ctx, l.client.leaders.Pool(), at.leader, wants, limits)
		if err != nil {
			return func(wanted []int) {
				for _, i := range wanted {
					l.fail(partitions[i], err)
				}
			}
		}
		took, received := time.Since(began), 0
		decoded := make([]Decoded, len(parts))
		for i := range parts {
			if len(parts[i].Batches) > 0 {
				received += parts[i].Bytes
				decoded[i] = decoders[i](ctx, decoder, &parts[i])
			}
			parts[i].Batches = nil
		}
		if received == 0 {
			time.Sleep(idlePause - took)
		}
		return func(wanted []int) {
			l.fetcher.size.adapt(received, took, limits.MaxWait)
			for _, i := range wanted {
				p := partitions[i]
				l.fetched(p, positions[i], &parts[i], decoded[i])
				if received > 0 || at.kind == tailing {
					p.AnsweredAt = time.Now()
				}
				// Kafka sends nothing of a partition whose next batch is over the limit, unless it is the first to have any.
				gotNothing := decoded[i].Accept == nil && at.kind == catchingUp
				hadRoom := received > 0 && received+int(wants[i].MaxBytes) <= int(limits.MaxBytes)
				if gotNothing && hadRoom {
					p.minFetchBytes = 2 * int(wants[i].MaxBytes)
				}
			}
		}
	})
}

func (l *Loop) fetched(p *Partition, position ledger.FetchPosition, part *fetch.Part, decoded Decoded) {
	switch {
	case !l.Ledger.IsCurrent(position):
	case admin.OutOfRange(part.Err):
		// The output keeps what was read, since it may be all that is left of those records.
		p.seek = &target{Start: consumer.Start{Kind: consumer.AtOffset, N: position.Offset}, outOfRange: true}
		l.retryAfter(p, idlePause)
	case errors.Is(part.Err, admin.ErrLeftOut): // the answer was full
	case part.Err != nil:
		l.fail(p, part.Err)
	default:
		p.Log, p.Problem = part.Log, nil
		if decoded.Accept != nil && l.Ledger.Fetched(position, decoded.Offsets, decoded.Next) {
			decoded.Accept()
		}
	}
}

// fail sets a partition aside for a while. A leader that has moved is followed
// at once and without a word, unless that fails too.
func (l *Loop) fail(p *Partition, err error) {
	if admin.Moved(err) {
		l.client.leaders.ForgetLeader(p.TopicPartition)
		failedLately := p.Problem != nil || time.Since(p.retryAt) <= l.client.Timeout()+retryPause
		if !failedLately {
			l.retryAfter(p, idlePause)
			return
		}
	}
	l.retryAfter(p, retryPause)
	if mayBeDeleted := admin.Missing(err) && !l.options.isNamed(p.Topic); mayBeDeleted && p.Problem == nil {
		l.failUnlessDeleted(p, err)
	} else {
		p.Problem = err
	}
}

// failUnlessDeleted looks up the topic once for all its partitions.
func (l *Loop) failUnlessDeleted(p *Partition, err error) {
	l.fetcher.missing = append(l.fetcher.missing, p)
	if len(l.fetcher.missing) > 1 {
		return
	}
	l.Post(func() {
		missing := l.fetcher.missing
		l.fetcher.missing = nil
		l.UnlessDeleted(missing, func(others []*Partition) {
			for _, p := range others {
				p.Problem = err
			}
		})
	})
}

func (l *Loop) retryAfter(p *Partition, pause time.Duration) {
	p.retryAt = time.Now().Add(pause)
	l.StepAfter(pause)
}
