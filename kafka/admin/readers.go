package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lagtop/model"
)

// Readers finds the groups that read any of the topics. Their rows have commits and owners, and no logs.
// Kafka cannot be asked by topic, so this costs a description of every group. It misses, without
// knowing, the groups that this user may not list.
func (c *Client) Readers(ctx context.Context, topics ...string) model.Readers {
	metadata, err := c.Metadata(ctx, topics...)
	if err != nil {
		return model.Readers{Incomplete: "the groups could not be listed: " + err.Error()}
	}
	var readers model.Readers
	describe := func(ctx context.Context, broker int32) (BrokerGroups, error) {
		return c.DescribeAllGroups(ctx, broker, nil)
	}
	for answer := range askBrokers(ctx, metadata.Brokers, describe) {
		err := answer.err
		if err == nil {
			err = Refused(answer.value.ListCode)
		}
		if err != nil {
			readers.Incomplete = fmt.Sprintf("broker %d did not list its groups: %v", answer.broker, err)
		}
		for _, group := range answer.value.Groups {
			group.MarkUnsubscribed()
			switch {
			case group.Status == model.GroupDenied:
				readers.Incomplete = "this user may not describe every group"
			case group.Status == model.GroupUnreachable:
				readers.Incomplete = "not every group could be described"
			case slices.ContainsFunc(topics, group.ReadsTopic):
				readers.Groups = append(readers.Groups, &group.Group)
			}
		}
	}
	slices.SortFunc(readers.Groups, func(a, b *model.Group) int { return strings.Compare(a.Name, b.Name) })
	readers.Groups = slices.CompactFunc(readers.Groups, func(a, b *model.Group) bool { return a.Name == b.Name })
	return readers
}
