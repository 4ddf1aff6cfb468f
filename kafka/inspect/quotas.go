package inspect

import (
	"context"
	"slices"

	"lagtop/model"
)

// maxQuotas is how many are kept for one group. Every quota on a user may be its own, since Kafka does not show a member's.
const maxQuotas = 200

func (in *Inspector) readQuotas(ctx context.Context, t *task) {
	if !t.Quotas {
		return
	}
	all, err := in.quotas.get(t.now, answerLife, func() ([]model.FetchQuota, error) { return in.admin.FetchQuotas(ctx) })
	var onClients, onUsers []model.FetchQuota
	for _, q := range all {
		switch named := q.ClientID.Set && !q.ClientID.Default; {
		case named && !slices.ContainsFunc(t.group.Members, func(m model.Member) bool { return m.ClientID == q.ClientID.Name }):
		case named || q.User.Name == "":
			onClients = append(onClients, q)
		default:
			onUsers = append(onUsers, q)
		}
	}
	quotas := append(onClients, onUsers...)
	t.quotasAt, t.answer.Quotas, t.QuotasDenied = t.now, quotas[:min(len(quotas), maxQuotas)], isDenied(err)
}
