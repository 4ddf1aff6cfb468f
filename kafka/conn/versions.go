package conn

import (
	"encoding/binary"
	"fmt"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Release is the request versions of one Kafka release. It is for a proxy that
// passes on what the brokers offer and then understands less.
type Release struct {
	versions *kversion.Versions
}

// ParseRelease reads a release such as "2.8" or "3.6.2".
func ParseRelease(text string) (*Release, error) {
	versions := kversion.FromString(text)
	if versions == nil {
		return nil, fmt.Errorf("%q is not a Kafka release that lagtop knows, such as 2.8 or 3.6", text)
	}
	return &Release{versions}, nil
}

// Versions has the versions of each request that may be sent to a broker.
type Versions []kmsg.ApiVersionsResponseApiKey

// maxHandshakeBytes is far above the size of any broker's answer to ApiVersions or SaslHandshake.
const maxHandshakeBytes = 1 << 20

// askVersions asks at version 0, which every broker takes. release may be nil.
func (s *socket) askVersions(release *Release) (Versions, error) {
	var answer kmsg.ApiVersionsResponse
	if err := s.exchange(&kmsg.ApiVersionsRequest{}, &answer, maxHandshakeBytes); err != nil {
		return nil, err
	}
	if answer.ErrorCode != 0 {
		return nil, sarama.KError(answer.ErrorCode)
	}
	if release == nil {
		return append(Versions{}, answer.ApiKeys...), nil
	}
	capped := Versions{}
	for _, api := range answer.ApiKeys {
		if limit, known := release.versions.LookupMaxKeyVersion(api.ApiKey); known && limit >= api.MinVersion {
			api.MaxVersion = min(api.MaxVersion, limit)
			capped = append(capped, api)
		}
	}
	return capped, nil
}

// Max is the newest version of a request that the broker takes, or -1 if it takes none.
func (t Versions) Max(key kmsg.Key) int16 {
	for _, api := range t {
		if api.ApiKey == key.Int16() {
			return api.MaxVersion
		}
	}
	return -1
}

// frame is the table as a broker would send it.
func (t Versions) frame(version int16, correlationID int32) []byte {
	answer := kmsg.NewApiVersionsResponse()
	answer.Version, answer.ApiKeys = version, t
	frame := answer.AppendTo(make([]byte, 8, 1024))
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	binary.BigEndian.PutUint32(frame[4:], uint32(correlationID))
	return frame
}
