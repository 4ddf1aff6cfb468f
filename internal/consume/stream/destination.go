package stream

import (
	"context"
	"fmt"
	"slices"

	"lagtop/internal/consume"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// destination is a topic to forward to.
type destination struct {
	cluster *conn.Writable
	topic   model.Topic
	// maxBatchBytes is the largest batch that the topic takes, in bytes, or 0 if that is unknown.
	maxBatchBytes int
}

func findDestination(ctx context.Context, cluster *conn.Cluster, source *consume.Options, name string) (destination, error) {
	writable, err := cluster.Writable()
	if err != nil {
		return destination{}, err
	}
	found, err := consume.Selected(ctx, cluster, &consume.Options{Topics: []model.Selection{{Topic: name}}})
	if err != nil {
		return destination{}, err
	}
	if err := refuseLoop(source, name); err != nil {
		return destination{}, err
	}
	pool := cluster.NewPool(0)
	defer pool.Close()
	configs, _ := admin.New(pool).TopicConfigs(ctx, name) // writing needs no right to see the settings
	return destination{cluster: writable, topic: found[0], maxBatchBytes: configs[name].MaxMessageBytes}, nil
}

// refuseLoop is an error if a topic to write to is also read.
func refuseLoop(source *consume.Options, name string) error {
	matches := source.Include != nil && source.Include.MatchString(name)
	if matches || slices.ContainsFunc(source.Topics, func(s model.Selection) bool { return s.Topic == name }) {
		return fmt.Errorf("%s is among the topics that are read, so its records would go round for ever", name)
	}
	return nil
}
