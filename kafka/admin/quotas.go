package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// FetchQuotas reads every consumer_byte_rate, sorted by entity. It needs DescribeConfigs on the cluster, and a refusal is its error.
func (c *Client) FetchQuotas(ctx context.Context) (quotas []model.FetchQuota, _ error) {
	answer, err := conn.Any(ctx, c.pool, func(broker *conn.Conn) (*sarama.DescribeClientQuotasResponse, error) {
		if broker.MaxVersion(kmsg.DescribeClientQuotas) < 0 {
			return &sarama.DescribeClientQuotasResponse{ErrorCode: sarama.ErrUnsupportedVersion}, nil
		}
		return broker.DescribeClientQuotas(&sarama.DescribeClientQuotasRequest{Version: 1})
	})
	if err != nil {
		return nil, err
	}
	for _, entry := range answer.Entries {
		quota := model.FetchQuota{BytesPerSecond: int64(min(entry.Values["consumer_byte_rate"], 1<<62))}
		for _, part := range entry.Entity {
			name := model.QuotaName{Set: true, Default: part.MatchType == sarama.QuotaMatchDefault, Name: part.Name}
			switch part.EntityType {
			case sarama.QuotaEntityUser:
				quota.User = name
			case sarama.QuotaEntityClientID:
				quota.ClientID = name
			}
		}
		if quota.BytesPerSecond > 0 {
			quotas = append(quotas, quota)
		}
	}
	slices.SortFunc(quotas, func(a, b model.FetchQuota) int {
		return cmp.Or(cmp.Compare(a.User.Name, b.User.Name), cmp.Compare(a.ClientID.Name, b.ClientID.Name), cmp.Compare(a.BytesPerSecond, b.BytesPerSecond))
	})
	return quotas, Refused(answer.ErrorCode)
}
