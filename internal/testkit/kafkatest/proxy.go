package kafkatest

import (
	"context"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Proxy stands between a client and a plaintext cluster. It puts its own addresses into the brokers' answers, so every
// request of a client that starts from Addr passes through it.
type Proxy struct {
	Addr string

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	ports     map[string]int // ours, by the broker's address
	counts    map[kmsg.Key]int
	answered  map[kmsg.Key]int // bytes
	intercept func(Request) Verdict
	// idle has the connections that wait for a request.
	idle map[net.Conn]bool
	// open counts the connections, by the broker's address.
	open       map[string]int
	holdAnswer func(Request)
	throttle   func(Request) time.Duration
	link       link
}

// Request is one request on its way through a [Proxy].
type Request struct {
	Key      kmsg.Key
	Version  int16
	ClientID string
	// Broker is the real address that it goes to.
	Broker string

	frame, body []byte
}

// Verdict is what becomes of an intercepted request.
type Verdict int

const (
	// Forward lets it pass.
	Forward Verdict = iota
	// Drop closes the connection before the broker sees the request.
	Drop
	// DropAnswer lets the broker act on it, and closes the connection in place of the answer.
	DropAnswer
	// Oversize announces an answer of a gigabyte, and sends its first bytes.
	Oversize
)

// Proxy starts a proxy in front of the cluster.
func (c *Cluster) Proxy(t testing.TB) *Proxy {
	t.Helper()
	p := &Proxy{ports: map[string]int{}, counts: map[kmsg.Key]int{}, answered: map[kmsg.Key]int{}, idle: map[net.Conn]bool{}, open: map[string]int{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	t.Cleanup(func() { p.Close(); p.running.Wait() })
	port, err := p.portFor(c.Addr)
	check(t, "start a proxy", err)
	p.Addr = address(port)
	return p
}

// Counts tells how many requests of each kind have arrived.
func (p *Proxy) Counts() map[kmsg.Key]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

// AnswerBytes tells how much the brokers have answered to each kind of request.
func (p *Proxy) AnswerBytes() map[kmsg.Key]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.answered)
}

// AddrOf is the proxy's address for a broker's real one.
func (p *Proxy) AddrOf(broker string) string {
	port, _ := p.portFor(broker) // on failure, port 0 fails whoever dials it
	return address(port)
}

// Intercept has f judge each later request; nil ends that. f may block to hold up the request's connection, and runs
// concurrently for different connections.
func (p *Proxy) Intercept(f func(Request) Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = f
}

// InterceptAnswers calls f when the broker has answered a request, and so has acted on it. f may block to hold the
// answer back; nil ends that.
func (p *Proxy) InterceptAnswers(f func(Request)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holdAnswer = f
}

// Connections tells how many connections are open to each broker, by its real address.
func (p *Proxy) Connections() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.open)
}

func (p *Proxy) countConnection(broker string, change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[broker] += change
}

// CloseIdle closes the connections with no request under way, as a broker or a firewall does after a while.
func (p *Proxy) CloseIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for client := range p.idle {
		client.Close()
	}
}

// Close cuts every connection and accepts no more.
func (p *Proxy) Close() { p.cancel() }

// Frame is the request as it was on the wire.
func (r Request) Frame() []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(r.frame))), r.frame...)
}

// Decode returns the request's content, such as a *kmsg.OffsetCommitRequest.
func (r Request) Decode() (kmsg.Request, error) {
	req := r.Key.Request()
	req.SetVersion(r.Version)
	body := kbin.Reader{Src: r.body}
	if req.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return req, req.ReadFrom(body.Src)
}

// AsksForEverything reports whether the answer grows with the cluster: ListGroups, or Metadata for all topics.
func (r Request) AsksForEverything() bool {
	if r.Key != kmsg.Metadata {
		return r.Key == kmsg.ListGroups
	}
	req, err := r.Decode()
	return err != nil || req.(*kmsg.MetadataRequest).Topics == nil
}

func (p *Proxy) portFor(broker string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if port, ok := p.ports[broker]; ok {
		return port, nil
	}
	// A reserved port, since a client may keep dialling it after Close and must not reach another test's server.
	port, err := FreePort()
	if err != nil {
		return 0, err
	}
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return 0, err
	}
	context.AfterFunc(p.ctx, func() { listener.Close() })
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, broker)
		}
	})
	p.ports[broker] = port
	return port, nil
}

// relay serves one connection. Like a broker, it takes the next request only when the last one is answered.
func (p *Proxy) relay(client net.Conn, broker string) {
	defer client.Close()
	server, err := net.Dial("tcp", broker)
	if err != nil {
		return
	}
	defer server.Close()
	p.countConnection(broker, 1)
	defer p.countConnection(broker, -1)
	defer context.AfterFunc(p.ctx, func() { client.Close(); server.Close() })()
	for {
		frame, err := p.awaitRequest(client)
		if err != nil {
			return
		}
		req := parseRequest(frame, broker)
		verdict := p.judge(req)
		if verdict == Oversize {
			_, _ = client.Write(append(binary.BigEndian.AppendUint32(nil, 1<<30), frame...))
			continue
		}
		if verdict == Drop || p.ctx.Err() != nil || writeFrame(server, frame) != nil {
			return
		}
		answer, err := readFrame(server)
		if err != nil || verdict == DropAnswer {
			return
		}
		p.mu.Lock()
		p.answered[req.Key] += len(answer)
		holdAnswer, throttle := p.holdAnswer, p.throttle
		p.mu.Unlock()
		if holdAnswer != nil {
			holdAnswer(req)
		}
		var muted time.Duration
		if throttle != nil {
			muted = throttle(req)
		}
		if answer, err = p.rewrite(req, answer, muted); err != nil || p.link.send(p.ctx, client, answer) != nil {
			return
		}
		sleep(p.ctx, muted)
	}
}

func (p *Proxy) awaitRequest(client net.Conn) ([]byte, error) {
	p.mu.Lock()
	p.idle[client] = true
	p.mu.Unlock()
	frame, err := readFrame(client)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.idle, client)
	return frame, err
}

func (p *Proxy) judge(req Request) Verdict {
	p.mu.Lock()
	p.counts[req.Key]++
	intercept := p.intercept
	p.mu.Unlock()
	if intercept == nil {
		return Forward
	}
	return intercept(req)
}

func parseRequest(frame []byte, broker string) Request {
	header := kbin.Reader{Src: frame}
	req := Request{Key: kmsg.Key(header.Int16()), Version: header.Int16(), Broker: broker, frame: frame}
	header.Int32() // correlation id
	if id := header.NullableString(); id != nil {
		req.ClientID = *id
	}
	req.body = header.Src
	return req
}

func readFrame(conn net.Conn) ([]byte, error) {
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(conn, frame)
	return frame, err
}

func writeFrame(conn net.Conn, frame []byte) error {
	buffers := net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame}
	_, err := buffers.WriteTo(conn)
	return err
}
