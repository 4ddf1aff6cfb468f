package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// dice draws applications and what happens to them.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1))} }

func (d dice) chance(p float64) bool { return d.Float64() < p }

// spread is as likely to fall in one decade as in another.
func (d dice) spread(least, most float64) float64 { return least * math.Pow(most/least, d.Float64()) }

func (d dice) duration(least, most time.Duration) time.Duration {
	return time.Duration(d.spread(float64(least), float64(most))).Round(tick)
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// story is a drawn application, with what is needed to tell it apart when a test fails.
type story struct {
	App
	shape string
	// rate is the traffic outside bursts, at its daily peak.
	rate float64
}

func (s story) String() string {
	traits := []string{fmt.Sprintf("%s traffic of %.3g/s, %d partitions, %d members of %.3g/s, batch %d, fetch %d, commit style %d every %v, session %v",
		s.shape, s.rate, s.Partitions, s.Members, s.Capacity, s.Batch, s.Fetch, s.Commit, s.CommitEvery, s.Session)}
	for _, trait := range []struct {
		name string
		has  bool
	}{{"standalone", s.Standalone}, {"static", s.Static}, {"cooperative", s.Cooperative}, {"transactions of " + s.Transaction.String(), s.Transaction > 0}} {
		if trait.has {
			traits = append(traits, trait.name)
		}
	}
	return strings.Join(traits, ", ")
}

// longestBatch is the most that a healthy consumer spends between two polls.
const longestBatch = 20 * time.Second

// app draws an application that has the capacity for its traffic.
func (d dice) app(shapes ...string) story {
	s := story{shape: oneOf(d, shapes...), rate: d.spread(2, 3000)}
	s.Partitions = oneOf(d, 1, 2, 3, 4, 6, 8)
	s.Members = 1 + d.IntN(min(4, s.Partitions+1))
	s.Commit = oneOf(d, Always, Changed)
	s.CommitEvery = oneOf(d, tick, time.Second, 5*time.Second, 5*time.Second, 30*time.Second, time.Minute, 5*time.Minute, d.duration(tick, 5*time.Minute))
	s.Session = oneOf(d, 10*time.Second, 30*time.Second, 45*time.Second, 45*time.Second)
	s.Cooperative = d.chance(0.4)
	switch {
	case d.chance(0.15):
		s.Standalone, s.Cooperative, s.Commit, s.CommitEvery = true, true, Always, d.duration(5*time.Second, 5*time.Minute)
	case d.chance(0.15):
		s.Static, s.Session = true, oneOf(d, time.Minute, 2*time.Minute)
	}
	if d.chance(0.25) {
		s.Transaction, s.AbortShare = d.duration(tick, 2*time.Minute), oneOf(d, 0, 0.02, 0.2)
	}
	if s.shape == "quiet" {
		s.rate = d.spread(1.0/3600, 0.2)
	}
	headroom := d.spread(2, 30)
	s.Traffic = d.traffic(s.shape, s.rate, headroom)
	busiest := math.Ceil(float64(s.Partitions)/float64(s.Members)) / float64(s.Partitions)
	s.Capacity = max(1, s.rate*busiest*headroom)
	s.Batch = min(oneOf[int64](d, 10, 100, 500, 500), int64(s.Capacity*longestBatch.Seconds()))
	s.Batch = max(s.Batch, int64(s.Capacity/200)) // thousands of polls a second would only cost time
	s.Fetch = oneOf[int64](d, 100, 1000, 5000)
	return s
}

func (d dice) traffic(shape string, rate, headroom float64) func(time.Duration) float64 {
	phase := time.Duration(d.Int64N(int64(24 * time.Hour)))
	switch shape {
	case "daily":
		return func(at time.Duration) float64 { return rate * (0.55 + 0.45*math.Sin(2*math.Pi*(at+phase).Hours()/24)) }
	case "bursty", "batch":
		// Bursts exceed the capacity many times over, and leave time to be worked off.
		length, height := d.duration(2*time.Second, time.Minute), d.spread(1, 8)*headroom
		every := time.Duration(float64(length)*height/(headroom/1.3-1)*d.spread(1.5, 6)) + 2*length
		floor := rate
		if shape == "batch" {
			floor = 0
		}
		return func(at time.Duration) float64 {
			if (at+phase)%every < length {
				return rate * height
			}
			return floor
		}
	}
	return func(time.Duration) float64 { return rate }
}

// world starts an application, with keys that are not spread quite evenly.
func (d dice) world(s story) *World {
	w := New(s.App, d.Uint64())
	for p := range s.Partitions {
		w.SetShare(p, d.spread(0.75, 1.3))
	}
	return w
}

// deploy restarts every instance, one after another.
func (d dice) deploy(w *World) (takes time.Duration) {
	longest := time.Minute
	if w.Members == 1 || w.Static || w.Standalone {
		longest = 25 * time.Second // nobody stands in
	}
	for slot := range w.Members {
		down := d.duration(2*time.Second, longest)
		w.In(takes, func() { w.Stop(slot) })
		w.In(takes+down, func() { w.Start(slot) })
		takes += down + d.duration(5*time.Second, time.Minute)
	}
	return takes
}

const longestReplayStop = 25 * time.Second

// replay stops the application briefly, and has it read its recent past again.
func (d dice) replay(w *World) (takes time.Duration) {
	if w.Static {
		return 0 // its members would first have to time out
	}
	past := min(w.Now, d.duration(time.Minute, time.Hour))
	everyMember(w, w.Stop)
	w.In(5*time.Second, func() { w.Rewind(past) })
	w.In(d.duration(10*time.Second, longestReplayStop), func() { everyMember(w, w.Start) })
	return 2 * past
}

// everydayLife has things happen that nobody should be woken for, one at a time.
func (d dice) everydayLife(w *World, log func(string)) {
	var next func()
	next = func() {
		var takes time.Duration
		event := oneOf(d, "deploy", "deploy", "pause", "pause", "crash", "outage", "replay")
		switch slot := d.IntN(w.Members); event {
		case "deploy":
			takes = d.deploy(w)
		case "pause":
			w.Pause(slot, d.duration(time.Second, longestBatch))
		case "crash":
			w.Kill(slot)
			w.In(d.duration(2*time.Second, 25*time.Second), func() { w.Start(slot) })
		case "replay":
			takes = d.replay(w)
		case "outage":
			takes = d.duration(5*time.Second, 10*time.Minute)
			w.Outage(takes)
		}
		log(event)
		w.In(takes+d.duration(20*time.Minute, 2*time.Hour), next)
	}
	w.In(d.duration(5*time.Minute, time.Hour), next)
}

// observer draws a user's rights.
func (d dice) observer(w *World) *Observer {
	return &Observer{World: w, NoOffsetsTopic: d.chance(0.5), NoRecords: d.chance(0.2)}
}
