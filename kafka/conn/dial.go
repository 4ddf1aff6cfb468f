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
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// socket is a connection that has passed every step but SASL.
type socket struct {
	net.Conn
	clientID string
	log      *slog.Logger
	// stopWatching unties the socket from the context that it was dialled with.
	stopWatching func() bool
	versions     Versions
	// reply is read before anything from the broker.
	reply bytes.Buffer
}

// dial opens a socket that closes when life ends, which is the only way to cancel a call of sarama's.
func (c *Cluster) dial(life context.Context, address string, at *progress) (*socket, error) {
	ctx, cancel := context.WithTimeout(life, c.settings.Timeout)
	defer cancel()
	began := time.Now()
	s, err := c.takeSteps(ctx, address, at)
	switch deadline, _ := ctx.Deadline(); {
	case err == nil:
		s.stopWatching = context.AfterFunc(life, func() { _ = s.Conn.Close() })
		s.log.Debug("connected", "took", time.Since(began))
		return s, nil
	case life.Err() != nil:
		return nil, life.Err()
	case !time.Now().Before(deadline):
		return nil, at.silent(c.settings.Timeout)
	}
	return nil, err
}

func (c *Cluster) takeSteps(ctx context.Context, address string, at *progress) (_ *socket, err error) {
	at.begin(StepTCP)
	bare, err := c.dialTCP(ctx, c.settings.AddressMap.reachable(address))
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = bare.Close() })
	defer func() {
		if !stopWatching() && err == nil {
			err = ctx.Err()
		}
		if err != nil {
			_ = bare.Close()
		}
	}()
	s := &socket{Conn: bare, clientID: c.settings.ClientID, log: c.log.With("broker", address, "from", bare.LocalAddr())}
	var secured *handshake
	if c.settings.TLS != nil {
		at.begin(StepTLS)
		secured = c.settings.TLS.client(bare, c.settings.AddressMap.advertisedHost(address))
		if err := secured.Handshake(); err != nil {
			return nil, secured.explain(err)
		}
		s.Conn = secured
	}
	at.begin(StepVersions)
	if s.versions, err = s.askVersions(c.settings.Release); err != nil {
		return nil, explainGreeting(err, secured)
	}
	return s, nil
}

// explainGreeting is for a failure of the first request. secured is nil on a plaintext connection.
func explainGreeting(err error, secured *handshake) *Fault {
	const turnOnTLS = "add --tls, or set security.protocol to SSL or SASL_SSL"
	size, oversized := errors.AsType[frameSize](err)
	switch {
	case secured != nil && secured.certificateRefused(err):
		return secured.explain(err) // TLS 1.3 tells of that only after the handshake
	case oversized && size.isTLSAlert():
		return faultf(StepTLS, err, "this port expects TLS and lagtop spoke plaintext; "+turnOnTLS)
	case oversized:
		return faultf(StepVersions, err, "what listens there is not a Kafka broker (it answered %q); check the port", size.bytes())
	case hungUp(err) && secured == nil:
		return faultf(StepVersions, err, "the connection was closed before any answer, as by a port that expects TLS or a tunnel that leads nowhere; for TLS, "+turnOnTLS)
	case hungUp(err):
		return faultf(StepVersions, err, "the connection was closed after TLS and before any answer, so this may not be a Kafka broker's port")
	}
	return faultf(StepVersions, err, "what listens there does not answer as a Kafka broker does (%s)", innermost(err))
}

// Write sends one whole request, as sarama does. ApiVersions is answered here
// from the socket's own table: so sarama sees the cap of a [Release], and asking
// costs no round trip.
func (s *socket) Write(frame []byte) (int, error) {
	header := kbin.Reader{Src: frame}
	_, key, version, correlationID := header.Int32(), kmsg.Key(header.Int16()), header.Int16(), header.Int32()
	if key == kmsg.ApiVersions {
		s.reply.Write(s.versions.frame(version, correlationID))
		return len(frame), nil
	}
	s.log.Debug("request", "name", key.Name(), "version", version)
	return s.Conn.Write(frame)
}

func (s *socket) Read(p []byte) (int, error) {
	if s.reply.Len() > 0 {
		return s.reply.Read(p)
	}
	return s.Conn.Read(p)
}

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
	s.log.Debug("request", "name", kmsg.NameForKey(request.Key()), "version", request.GetVersion())
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(s.clientID))
	if _, err := s.Conn.Write(formatter.AppendRequest(nil, request, ownCorrelationID)); err != nil {
		return err
	}
	var size int32
	if err := binary.Read(s.Conn, binary.BigEndian, &size); err != nil {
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
	if _, err := io.ReadFull(s.Conn, body.Src); err != nil {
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
