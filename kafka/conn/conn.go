package conn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Conn is one open, authenticated connection, lent to one caller at a time by [Pool.Do].
//
// Give a request of sarama's its top version: sarama lowers it to what the
// broker offers, in place, and never raises it.
type Conn struct {
	*sarama.Broker
	peer   *peer
	config *sarama.Config
	socket net.Conn
	// cut closes the socket, which ends any call under way.
	cut context.CancelFunc
}

// versionTable has the newest version of each request that a broker takes.
type versionTable map[kmsg.Key]int16

// MaxVersion is the newest version of a request that the broker takes, or -1 if it takes none.
func (c *Conn) MaxVersion(key kmsg.Key) (int16, error) {
	versions := c.peer.versions.Load()
	if versions == nil {
		var err error
		if versions, err = c.askVersions(); err != nil {
			return -1, err
		}
	}
	if version, offered := (*versions)[key]; offered {
		return version, nil
	}
	return -1, nil
}

func (c *Conn) askVersions() (*versionTable, error) {
	answer, err := c.ApiVersions(&sarama.ApiVersionsRequest{})
	if err != nil {
		return nil, err
	}
	versions := make(versionTable, len(answer.ApiKeys))
	for _, api := range answer.ApiKeys {
		versions[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	c.peer.versions.Store(&versions)
	return &versions, nil
}

// Request sends a message that sarama lacks, and decodes the answer into response.
// It uses the newest version that both sides know, or at most the request's own
// if that is set, and returns [sarama.ErrUnsupportedVersion] if the broker has none.
//
// The frames share sarama's socket. That is safe because sarama reads only
// while a request of its own is pending, and a Conn has one user.
func (c *Conn) Request(request kmsg.Request, response kmsg.Response) error {
	if c.config.Net.SASL.Enable {
		// sarama renews a session only on the way to a request of its own.
		if _, err := c.askVersions(); err != nil {
			return err
		}
	}
	version, err := c.MaxVersion(kmsg.Key(request.Key()))
	if err != nil {
		return err
	}
	if version < 0 {
		return sarama.ErrUnsupportedVersion
	}
	if limit := request.GetVersion(); limit > 0 {
		version = min(version, limit)
	}
	request.SetVersion(min(version, request.MaxVersion()))
	response.SetVersion(request.GetVersion())

	frame, err := c.exchange(kmsg.NewRequestFormatter(kmsg.FormatterClientID(c.config.ClientID)).AppendRequest(nil, request, ownCorrelationID))
	if err != nil {
		return err
	}
	body := kbin.Reader{Src: frame}
	if body.Int32() != ownCorrelationID {
		return errors.New("the broker answered a different request")
	}
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return response.ReadFrom(body.Src)
}

// ownCorrelationID is far from sarama's, which count up from zero.
const ownCorrelationID = 1 << 30

func (c *Conn) exchange(request []byte) ([]byte, error) {
	if err := c.socket.SetDeadline(time.Now().Add(c.config.Net.ReadTimeout)); err != nil {
		return nil, err
	}
	if _, err := c.socket.Write(request); err != nil {
		return nil, err
	}
	var size int32
	if err := binary.Read(c.socket, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size < 0 || size > sarama.MaxResponseSize {
		return nil, fmt.Errorf("an answer of %d bytes is over the limit of %d", size, sarama.MaxResponseSize)
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(c.socket, frame)
	return frame, err
}

func (c *Conn) close() {
	c.cut()
	_ = c.Close() // only reports the socket that was just cut
}
