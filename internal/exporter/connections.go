package exporter

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// maxConnections bounds the memory that scrapers can hold, however many and slow they are.
const maxConnections = 256

// connections makes room for a new one by closing that which has made no progress for longest.
// To refuse the new one would let clients that hang lock Prometheus out.
type connections struct {
	mu sync.Mutex
	// open is ordered by the last change of state.
	open []net.Conn
}

// track is a server's ConnState.
func (cs *connections) track(conn net.Conn, state http.ConnState) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	i := slices.Index(cs.open, conn)
	if i >= 0 {
		cs.open = slices.Delete(cs.open, i, i+1)
	}
	if state == http.StateNew || i >= 0 && state != http.StateClosed {
		cs.open = append(cs.open, conn)
	}
	if len(cs.open) > maxConnections {
		go cs.open[0].Close() // which may wait, with TLS
		cs.open = slices.Delete(cs.open, 0, 1)
	}
}
