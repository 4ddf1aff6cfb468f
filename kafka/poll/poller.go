// Package poll reads every group of a cluster.
package poll

import (
	"context"
	"errors"
	"time"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Poller reads snapshots of one cluster.
type Poller struct{ pool *conn.Pool }

// New returns a poller that the caller must close.
func New(cluster *conn.Cluster, _ time.Duration) *Poller { return &Poller{pool: cluster.NewPool(0)} }

// Close ends the requests under way.
func (p *Poller) Close() { p.pool.Close() }

// Read makes one refresh.
func (p *Poller) Read(context.Context, model.Focus) (*model.Snapshot, error) {
	return nil, errors.New("the poller is not built yet")
}
