package kafkatest

import (
	"context"
	"encoding/binary"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Throttle has the proxy act as a quota does, for the time that f gives each later request: the answer carries that
// time, and no records if it is to a Fetch, and then the connection is not read for that long. nil ends that.
func (p *Proxy) Throttle(f func(Request) time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.throttle = f
}

// LimitBandwidth makes the answers on all connections share a link of that many bytes a second; 0 is no limit.
func (p *Proxy) LimitBandwidth(bytesPerSecond int) {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	p.link.rate = bytesPerSecond
}

// link is the way from a proxy to its clients.
type link struct {
	mu   sync.Mutex
	rate int
	// freeAt is when the packets that are queued will have been sent.
	freeAt time.Time
}

const packetBytes = 1400

func (l *link) send(ctx context.Context, client net.Conn, answer []byte) error {
	l.mu.Lock()
	rate := l.rate
	l.mu.Unlock()
	if rate == 0 {
		return writeFrame(client, answer)
	}
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(answer))), answer...)
	for packet := range slices.Chunk(frame, max(packetBytes, rate/50)) {
		sleep(ctx, l.queue(time.Duration(len(packet))*time.Second/time.Duration(rate)))
		if _, err := client.Write(packet); err != nil {
			return err
		}
	}
	return nil
}

// queue adds a packet that takes that long to send, and returns the time until it has been sent.
func (l *link) queue(takes time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := max(time.Until(l.freeAt), 0) + takes
	l.freeAt = time.Now().Add(wait)
	return wait
}

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
}

// rewrite replaces the brokers' addresses in an answer with the proxy's, and sets its throttle time if that is not 0.
func (p *Proxy) rewrite(req Request, answer []byte, throttle time.Duration) ([]byte, error) {
	hasAddresses := req.Key == kmsg.Metadata || req.Key == kmsg.FindCoordinator || req.Key == kmsg.DescribeCluster
	if !hasAddresses && throttle == 0 {
		return answer, nil
	}
	resp := req.Key.Response()
	resp.SetVersion(req.Version)
	body := kbin.Reader{Src: answer}
	body.Int32() // correlation id
	if resp.IsFlexible() && req.Key != kmsg.ApiVersions {
		kmsg.SkipTags(&body)
	}
	header := slices.Clone(answer[:len(answer)-len(body.Src)])
	err := resp.ReadFrom(body.Src)
	replace := func(host *string, port *int32) {
		if *port > 0 && err == nil {
			var ours int
			ours, err = p.portFor(net.JoinHostPort(*host, strconv.Itoa(int(*port))))
			*host, *port = loopback, int32(ours)
		}
	}
	if throttled, ok := resp.(kmsg.SetThrottleResponse); ok && throttle > 0 {
		throttled.SetThrottle(int32(throttle.Milliseconds()))
	}
	switch resp := resp.(type) {
	case *kmsg.FetchResponse:
		resp.Topics = nil
	case *kmsg.MetadataResponse:
		for i := range resp.Brokers {
			replace(&resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.DescribeClusterResponse:
		for i := range resp.Brokers {
			replace(&resp.Brokers[i].Host, &resp.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		replace(&resp.Host, &resp.Port)
		for i := range resp.Coordinators {
			replace(&resp.Coordinators[i].Host, &resp.Coordinators[i].Port)
		}
	}
	return resp.AppendTo(header), err
}
