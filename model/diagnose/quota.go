package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
)

// quotaHolding finds a fetch quota at about which the owners of some backlogs read from one broker.
// Kafka does not show a member's user, so a quota on a user counts only by that likeness.
func (g *Group) quotaHolding(behind rows) (nearest *heldByQuota) {
	if g.details == nil || len(g.details.Quotas) == 0 {
		return nil
	}
	worst := most(behind, row.lag)
	broker, _ := g.Snapshot.Leader(worst.TopicPartition)
	clientID := g.clientID(worst)
	own, all := g.bytesReadFrom(broker, clientID, behind.offsetBytes())
	for _, quota := range g.details.Quotas {
		if !g.mayApply(quota, clientID) {
			continue
		}
		held := &heldByQuota{quota: quota, broker: broker, clientID: clientID, bytes: all}
		if quota.ClientID.Set {
			held.bytes = own
		}
		if held.isNear() && (nearest == nil || held.distance() < nearest.distance()) {
			nearest = held
		}
	}
	return nearest
}

// clientID is empty for a row with no owner.
func (g *Group) clientID(r row) string {
	if m := g.Member(r.Owner); m != nil {
		return m.ClientID
	}
	return ""
}

// mayApply reports whether a quota is for a client id, and is not a default that its own replaces.
func (g *Group) mayApply(q model.FetchQuota, clientID string) bool {
	isOwn := func(own model.FetchQuota) bool { return own.ClientID == model.QuotaName{Set: true, Name: clientID} }
	if q.ClientID.Default {
		return !slices.ContainsFunc(g.details.Quotas, func(own model.FetchQuota) bool { return isOwn(own) && own.User == q.User })
	}
	return !q.ClientID.Set || isOwn(q)
}

// bytesReadFrom is the bytes that a broker serves in a second to the members with that client id, and to all.
func (g *Group) bytesReadFrom(broker int32, clientID string, usualBytes float64) (own, all float64) {
	for _, r := range g.rows(func(r row) bool { leader, _ := g.Snapshot.Leader(r.TopicPartition); return leader == broker }) {
		bytes := r.Out.Value * cmp.Or(float64(r.Head.OffsetBytes), usualBytes)
		all += bytes
		if g.clientID(r) == clientID {
			own += bytes
		}
	}
	return own, all
}

// offsetBytes is the size of an offset in the largest backlog, or zero if its records could not be read.
func (rs rows) offsetBytes() float64 { return float64(most(rs, row.lag).Head.OffsetBytes) }

// quotaIsUnchecked reports whether a quota may hold the group back without our seeing it.
func (g *Group) quotaIsUnchecked(behind rows) bool {
	if g.details == nil {
		return false
	}
	byteRateUnknown := len(g.details.Quotas) > 0 && behind.offsetBytes() == 0
	return g.details.QuotasDenied || byteRateUnknown
}

// heldByQuota says that bytes a second are read from a broker, which is about what a quota allows.
type heldByQuota struct {
	quota    model.FetchQuota
	broker   int32
	clientID string
	bytes    float64
}

func (h *heldByQuota) share() float64    { return h.bytes / float64(h.quota.BytesPerSecond) }
func (h *heldByQuota) isNear() bool      { return minQuotaShare <= h.share() && h.share() <= maxQuotaShare }
func (h *heldByQuota) distance() float64 { return math.Abs(math.Log(h.share())) }

// String is a further sentence, or empty for nil.
func (h *heldByQuota) String() string {
	if h == nil {
		return ""
	}
	sentence := fmt.Sprintf(" It reads %sB/s from broker %d, near the consumer_byte_rate quota of %sB/s for %s, so that likely holds it back",
		format.Compact(h.bytes), h.broker, format.Compact(float64(h.quota.BytesPerSecond)), h.entity())
	if h.quota.User.Name != "" {
		sentence += ", if it logs in as that user"
	}
	return sentence + "."
}

// entity gives "user billing with client id api", or "each client id".
func (h *heldByQuota) entity() string {
	name := func(kind string, n model.QuotaName) string {
		if n.Default {
			return "each " + kind
		}
		return kind + " " + n.Name
	}
	switch q := h.quota; {
	case !q.User.Set:
		return name("client id", q.ClientID)
	case !q.ClientID.Set:
		return name("user", q.User)
	default:
		return name("user", q.User) + " with " + name("client id", q.ClientID)
	}
}

func (h *heldByQuota) advice() string {
	return "Raise the quota with kafka-configs.sh; members that share it add nothing. The consumer's fetch-throttle-time-avg confirms it."
}
