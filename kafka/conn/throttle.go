package conn

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/wait"
)

// Throttle is a broker's demand, under a client quota, that a connection wait before its next request.
type Throttle struct {
	Address string
	// Request is the kind that was answered so, such as "Fetch".
	Request string
	Wait    time.Duration
	At      time.Time
}

// String is the sentence for the user.
func (t Throttle) String() string {
	return fmt.Sprintf("lagtop is being throttled by a client quota: the broker at %s asked it to wait %s after a %s request", t.Address, t.Wait, t.Request)
}

func (t Throttle) end() time.Time { return t.At.Add(t.Wait) }

// Throttled returns a throttle on any of the cluster's connections that was in force at or after since, if there is one.
func (c *Cluster) Throttled(since time.Time) (Throttle, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.throttle, c.throttle.Wait > 0 && !c.throttle.end().Before(since)
}

func (s *shared) noteThrottle(throttle Throttle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if throttle.end().After(s.throttle.end()) {
		s.throttle = throttle
	}
}

// throttling is a socket's part in quotas. A broker that throttles answers at once, and then reads nothing
// from the connection for the time that it names. sarama keeps that time to itself, and misses it in some
// answers, so the socket finds it in the bytes as they pass.
type throttling struct {
	// pending is the answer that is being read, until its throttle time is known, and head its bytes so far.
	pending kmsg.ThrottleResponse
	kind    kmsg.Key
	head    []byte

	mutedUntil time.Time
	// fetchAfter, if not nil, is shared by a pool's connections to one broker.
	fetchAfter *sharedTime
}

// headBytes reaches past the throttle time in every answer but Produce, where it comes last.
const headBytes = 32

func (s *socket) expectAnswer(key kmsg.Key, version int16) {
	s.pending, s.kind, s.head = nil, key, s.head[:0]
	if response, canThrottle := key.Response().(kmsg.ThrottleResponse); canThrottle && key != kmsg.ApiVersions {
		response.(kmsg.Response).SetVersion(version)
		s.pending = response
	}
}

// inspectAnswer takes each run of bytes that is read.
func (s *socket) inspectAnswer(read []byte) {
	if s.pending == nil {
		return
	}
	wanted := headBytes
	if s.kind == kmsg.Produce {
		wanted = math.MaxInt32
	}
	s.head = append(s.head, read[:min(len(read), wanted-len(s.head))]...)
	if len(s.head) < 8 || len(s.head) < min(wanted, 4+int(binary.BigEndian.Uint32(s.head))) {
		return
	}
	response, body := s.pending.(kmsg.Response), kbin.Reader{Src: s.head[8:]} // after the size and the correlation id
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	_ = response.ReadFrom(body.Src) // fails where the head ends, and keeps the fields before that
	millis, mutes := s.pending.Throttle()
	s.pending = nil
	if millis <= 0 {
		return
	}
	throttle := Throttle{Address: s.address, Request: s.kind.Name(), Wait: time.Duration(millis) * time.Millisecond, At: time.Now()}
	s.log.Debug("throttled", "name", throttle.Request, "wait", throttle.Wait)
	s.cluster.noteThrottle(throttle)
	if !mutes { // before Kafka 2.0 the answer itself was delayed
		return
	}
	s.mutedUntil = throttle.end()
	if s.kind == kmsg.Fetch {
		s.fetchAfter.advance(s.mutedUntil)
	}
}

func (s *socket) mutedForFetch() bool { return s.kind == kmsg.Fetch && time.Now().Before(s.mutedUntil) }

// awaitThrottle waits until the next request may be sent.
func (s *socket) awaitThrottle(isFetch bool) error {
	until := s.mutedUntil
	if after := s.fetchAfter.get(); isFetch && after.After(until) {
		until = after
	}
	if !time.Now().Before(until) {
		return nil
	}
	s.call.active.advance(until)
	return wait.For(s.life, time.Until(until))
}

// sharedTime is a time that any goroutine may move forward. A nil one is always zero.
type sharedTime struct {
	mu   sync.Mutex
	time time.Time
}

func (s *sharedTime) advance(to time.Time) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if to.After(s.time) {
		s.time = to
	}
}

func (s *sharedTime) get() time.Time {
	if s == nil {
		return time.Time{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.time
}
