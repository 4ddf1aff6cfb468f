package fetch

import (
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
)

// Reader reads ranges of offsets from whichever brokers lead them. It is safe for concurrent use.
type Reader struct {
	admin        *admin.Client
	firstBackoff time.Duration
}

// NewReader reads through a pool, which stays the caller's to close.
func NewReader(pool *conn.Pool) *Reader {
	return &Reader{admin: admin.New(pool), firstBackoff: 50 * time.Millisecond}
}

// backoff is the pause before a retry, which doubles up to a limit.
func (r *Reader) backoff(attempt int) time.Duration { return r.firstBackoff << min(attempt, 5) }
