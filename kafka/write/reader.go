package write

import (
	"context"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
)

// Reader is being replaced by [admin.Client].
type Reader struct{ *admin.Client }

// Refusal is being replaced by [admin.Refusal].
type Refusal = admin.Refusal

// Retriable is being replaced by [admin.Retriable].
func Retriable(err error) bool { return admin.Retriable(err) }

// NewReader returns a reader that the caller must close.
func NewReader(cluster *conn.Cluster) *Reader { return &Reader{admin.New(cluster.NewPool(0))} }

// Close ends the requests under way.
func (r *Reader) Close() { r.Pool().Close() }

// New is being replaced by [NewWriter].
func New(cluster *conn.Writable) *Writer {
	reader := NewReader(cluster.Cluster)
	return &Writer{Reader: reader, admin: reader.Client}
}

// Destination is being replaced by [admin.TopicConfig].
type Destination struct {
	Compacted bool
	MaxBatch  int
}

// Destination reads a topic's settings.
func (r *Reader) Destination(ctx context.Context, topic string) (Destination, error) {
	configs, err := r.TopicConfigs(ctx, topic)
	if err != nil {
		return Destination{}, err
	}
	return Destination{configs[topic].Compacted, configs[topic].MaxMessageBytes}, configs[topic].Err
}
