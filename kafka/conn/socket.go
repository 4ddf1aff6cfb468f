package conn

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// socket is a connection that has passed every step but SASL. Every request passes through it, whoever
// encoded it, so it is where timeouts and throttling are enforced. It carries one request at a time.
type socket struct {
	net.Conn
	// request is reused to encode those that are not sarama's.
	request []byte
	cluster *Cluster
	address string
	log     *slog.Logger
	// life closes the socket when it ends, until stopWatching is called.
	life         context.Context
	stopWatching func() bool
	versions     Versions
	// localAnswer is read before anything from the broker.
	localAnswer bytes.Buffer

	// timeout is how long the broker may neither send nor take a byte.
	timeout time.Duration
	// uploadTime is added to the timeout of the next read.
	uploadTime time.Duration
	throttling
	call callState
}

// callState is what a socket keeps for one call of [Pool.Do].
type callState struct {
	// active, if not nil, is moved on whenever an answer's bytes arrive, and past any throttle.
	active *sharedTime
	// sendBy is the time from which nothing is sent; zero for none.
	sendBy time.Time
	// lastSent is the kind of the last request of which any byte may have left.
	lastSent kmsg.Key
}

const (
	// writeChunk is how much a broker must take within the timeout.
	writeChunk = 32 << 10
	// slowestUplink, in bytes a second, bounds how long a Produce request may still be on its way
	// after the kernel has taken it. Nothing shows its progress until the broker answers.
	slowestUplink = 32 << 10

	noRequest kmsg.Key = -1
)

// ErrDeadline is the failure of a request that was not sent because its time had passed.
var ErrDeadline = errors.New("the time for it had run out")

// Expired reports whether a deadline that is not zero has come by either clock:
// the monotonic one stops during a suspend, and the wall clock can be set back.
func Expired(deadline time.Time) bool {
	now := time.Now()
	return !deadline.IsZero() && (!now.Before(deadline) || !now.Round(0).Before(deadline))
}

// Write sends one whole request, as sarama does. ApiVersions is answered here
// from the socket's own table: so sarama sees the cap of a [Release], and asking
// costs no round trip.
func (s *socket) Write(frame []byte) (int, error) {
	header := kbin.Reader{Src: frame}
	_, key, version, correlationID := header.Int32(), kmsg.Key(header.Int16()), header.Int16(), header.Int32()
	if key == kmsg.ApiVersions && s.versions != nil {
		s.localAnswer.Write(s.versions.frame(version, correlationID))
		return len(frame), nil
	}
	if err := s.awaitThrottle(key == kmsg.Fetch); err != nil {
		return 0, err
	}
	s.log.Debug("request", "name", key.Name(), "version", version)
	if Expired(s.call.sendBy) {
		return 0, ErrDeadline
	}
	s.call.lastSent = key
	s.expectAnswer(key, version)
	if key == kmsg.Produce {
		s.uploadTime = time.Duration(len(frame)) * time.Second / slowestUplink
	}
	written := 0
	for chunk := range slices.Chunk(frame, writeChunk) {
		_ = s.Conn.SetWriteDeadline(time.Now().Add(s.timeout)) // on a closed socket the write fails too
		n, err := s.Conn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (s *socket) Read(p []byte) (int, error) {
	if s.localAnswer.Len() > 0 {
		return s.localAnswer.Read(p)
	}
	_ = s.Conn.SetReadDeadline(time.Now().Add(s.timeout + s.uploadTime)) // on a closed socket the read fails too
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.uploadTime = 0
		s.call.active.advance(time.Now())
		s.inspectAnswer(p[:n])
	}
	return n, err
}

// SetReadDeadline does nothing, because sarama would give a whole answer one timeout, however long it is.
func (*socket) SetReadDeadline(time.Time) error { return nil }

// SetWriteDeadline does nothing, for the same reason.
func (*socket) SetWriteDeadline(time.Time) error { return nil }

func (s *socket) Close() error {
	s.stopWatching()
	return s.Conn.Close()
}

// ownCorrelationID is far from sarama's, which count up from zero.
const ownCorrelationID = 1 << 30

// Buffered is a response that provides the memory which it is read into.
type Buffered interface{ Buffer(size int) []byte }

// exchange sends a request at its own version and decodes an answer of at most limit bytes.
func (s *socket) exchange(request kmsg.Request, response kmsg.Response, limit int32) error {
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(s.cluster.ClientID()))
	s.request = formatter.AppendRequest(s.request[:0], request, ownCorrelationID)
	if _, err := s.Write(s.request); err != nil {
		return err
	}
	var size int32
	if err := binary.Read(s, binary.BigEndian, &size); err != nil {
		return err
	}
	if size < 0 || size > limit {
		return frameSize(size)
	}
	var body kbin.Reader
	if own, buffered := response.(Buffered); buffered {
		body.Src = own.Buffer(int(size))
	} else {
		body.Src = make([]byte, size)
	}
	if _, err := io.ReadFull(s, body.Src); err != nil {
		return err
	}
	if body.Int32() != ownCorrelationID {
		return errors.New("the broker answered a different request")
	}
	response.SetVersion(request.GetVersion())
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		kmsg.SkipTags(&body)
	}
	return response.ReadFrom(body.Src)
}

// frameSize is the length of an answer that is refused unread. From something
// that is not Kafka, it is just the first four bytes.
type frameSize uint32

func (s frameSize) Error() string {
	return fmt.Sprintf("an answer of %d bytes is over the limit of %d", uint32(s), sarama.MaxResponseSize)
}

func (s frameSize) bytes() []byte    { return binary.BigEndian.AppendUint32(nil, uint32(s)) }
func (s frameSize) isTLSAlert() bool { return s>>16 == 0x1503 }
