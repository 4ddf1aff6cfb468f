package stream

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"lagtop/internal/consume"
	"lagtop/internal/repair"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
)

// Park is a topic for the records that keep failing, in the form that skipping parks them.
type Park struct {
	topic model.Topic
	// One record goes at a time, since several could make a batch that is too large for the topic.
	mu       sync.Mutex
	producer *write.Producer
}

// OpenPark checks the topic and connects. The caller must close it.
func OpenPark(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (*Park, error) {
	to, err := findDestination(ctx, cluster, source, name)
	if err != nil {
		return nil, err
	}
	if to.Compacted {
		return nil, fmt.Errorf("%s is compacted, so a parked record would be dropped when another has its key; choose another topic", name)
	}
	producer, err := write.NewProducer(context.WithoutCancel(ctx), to.cluster)
	return &Park{topic: to.topic, producer: producer}, err
}

// Close closes the connections.
func (p *Park) Close() { p.producer.Close() }

func (p *Park) keep(record *model.Record, group string, why error) error {
	parked := repair.Parked(record, group, &p.topic)
	parked.Headers = append(parked.Headers, model.Header{Key: []byte("lagtop.error"), Value: []byte(why.Error())})
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.producer.Send([]model.Record{parked})
}

// destination is a topic to write to.
type destination struct {
	cluster *conn.Writable
	topic   model.Topic
	write.Destination
}

func findDestination(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (to destination, err error) {
	if to.cluster, err = cluster.Writable(); err != nil {
		return to, err
	}
	found, err := consume.Selected(ctx, cluster, &consume.Options{Topics: []model.Selection{{Topic: name}}})
	if err != nil {
		return to, err
	}
	to.topic = found[0]
	if source.Include != nil && source.Include.MatchString(name) || slices.ContainsFunc(source.Topics, func(s model.Selection) bool { return s.Topic == name }) {
		return to, fmt.Errorf("%s is among the topics that are read, so its records would go round for ever", name)
	}
	reader := write.NewReader(cluster)
	defer reader.Close()
	to.Destination, _ = reader.Destination(ctx, name) // writing needs no right to see the settings
	return to, nil
}
