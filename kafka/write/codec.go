package write

import (
	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
)

// bestCodec is tried first. A broker judges a record by its compressed size, and the original may have fitted only so.
const bestCodec = sarama.CompressionZSTD

// fallback is the codec to try after one that was refused. Event Hubs takes gzip in some tiers, and no codec in the others.
func fallback(refused sarama.CompressionCodec) sarama.CompressionCodec {
	if refused == bestCodec {
		return sarama.CompressionGZIP
	}
	return sarama.CompressionNone
}

// canFallBack reports whether a write that failed with that codec may succeed with another.
func canFallBack(codec sarama.CompressionCodec, err error) bool {
	return codec != sarama.CompressionNone && refusesCodec(err)
}

// refusesCodec knows Kafka's answer to a codec that it does not take, and that of Event Hubs. ApiVersions does not tell.
func refusesCodec(err error) bool {
	code := admin.Code(err)
	return code == sarama.ErrUnsupportedCompressionType || code == sarama.ErrUnsupportedForMessageFormat
}
