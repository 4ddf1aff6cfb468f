package member

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
)

// Pools has the connections of any number of members. It is safe for concurrent use.
type Pools struct {
	// admin has the pool for every request that is answered at once.
	admin *admin.Client
	// joins has a long timeout, since JoinGroup and SyncGroup wait for the group's slowest member.
	joins *conn.Pool
	// memberIDs is for the JoinGroup that only asks for a member id, under lagtopClientID.
	memberIDs *conn.Pool
}

// javaRebalanceTimeout is how long a rebalance waits for a Java member by default.
const javaRebalanceTimeout = 5 * time.Minute

// NewPools returns pools that the caller must close.
func NewPools(cluster *conn.Writable, rebalanceTimeout time.Duration) *Pools {
	return &Pools{
		admin:     admin.New(cluster.NewPool(0).Limit(2)),
		joins:     cluster.NewPool(max(rebalanceTimeout, javaRebalanceTimeout)),
		memberIDs: cluster.WithClientID(lagtopClientID).NewPool(0).Limit(1),
	}
}

// Close closes the connections. It makes no member leave its group.
func (p *Pools) Close() {
	p.admin.Pool().Close()
	p.joins.Close()
	p.memberIDs.Close()
}

// send puts a request to the group's coordinator. The code in the answer is for [Member.check].
func send[Request, Answer any](ctx context.Context, m *Member, pool *conn.Pool, method func(*conn.Conn, Request) (Answer, error), request Request) (answer Answer, err error) {
	err = m.pools.admin.AtCoordinator(ctx, m.config.Group, func(coordinator int32) (err error) {
		answer, err = conn.Call(ctx, pool, coordinator, func(broker *conn.Conn) (Answer, error) { return method(broker, request) })
		return err
	})
	return answer, err
}

// check returns the code in the coordinator's answer as an error, and forgets a coordinator that has moved.
func (m *Member) check(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	if admin.Retriable(code) {
		m.pools.admin.ForgetCoordinator(m.config.Group)
	}
	return code
}
