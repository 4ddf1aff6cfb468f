package stream

import (
	"context"
	"sync"

	"lagtop/internal/consume"
	"lagtop/internal/repair/park"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Park is a topic for the records that keep failing. Its workers share it.
type Park struct {
	topic model.Topic

	mu     sync.Mutex
	writer *park.Writer
}

// OpenPark checks the topic and connects. The caller must close it.
func OpenPark(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (*Park, error) {
	writable, err := cluster.Writable()
	if err != nil {
		return nil, err
	}
	if err := refuseLoop(source, name); err != nil {
		return nil, err
	}
	pool := cluster.NewPool(0)
	defer pool.Close()
	topic, err := park.Find(ctx, admin.New(pool), name)
	if err != nil {
		return nil, err
	}
	writer, err := park.Open(context.WithoutCancel(ctx), writable, topic, source.Group)
	return &Park{topic: topic.Topic, writer: writer}, err
}

// Close closes the connections.
func (p *Park) Close() { p.writer.Close() }

// keep returns once the record is safe, so that its offset may be committed.
func (p *Park) keep(record *model.Record, why error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx := context.Background() // a record that was begun is finished, also after a signal
	if err := p.writer.WriteFailed(ctx, record, why); err != nil {
		return err
	}
	return p.writer.Flush(ctx)
}
