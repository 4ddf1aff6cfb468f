// Package floor is the benchmark's yardstick: ready-made requests written to sockets, with the answers thrown away.
// No client can ask the same questions in less time.
package floor

import (
	"encoding/binary"
	"io"
	"net"

	"golang.org/x/sync/errgroup"
)

// Call is one request, size prefix included, and where it goes.
type Call struct {
	Addr  string
	Frame []byte
}

// Script is rounds of calls. Those of a round are made at once, and a round begins when the one before has ended.
type Script [][]Call

// apiVersions opens every client's connection: version 0, with no client id.
var apiVersions = []byte{0, 0, 0, 10, 0, 18, 0, 0, 0, 0, 0, 0, 0xff, 0xff}

// mostConnections bounds the calls that one broker is asked at once; further ones queue on those connections.
const mostConnections = 3

// Player keeps its connections from one script to the next. The zero value is ready.
type Player struct {
	conns map[string]*[mostConnections]net.Conn
}

// Play makes every call.
func (p *Player) Play(script Script) error {
	if p.conns == nil {
		p.conns = map[string]*[mostConnections]net.Conn{}
	}
	for _, round := range script {
		queues, asked := map[*net.Conn][]Call{}, map[string]int{}
		for _, call := range round {
			if p.conns[call.Addr] == nil {
				p.conns[call.Addr] = new([mostConnections]net.Conn)
			}
			conn := &p.conns[call.Addr][asked[call.Addr]%mostConnections]
			asked[call.Addr]++
			queues[conn] = append(queues[conn], call)
		}
		var calls errgroup.Group
		for conn, queue := range queues {
			calls.Go(func() error { return work(conn, queue) })
		}
		if err := calls.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func work(conn *net.Conn, queue []Call) (err error) {
	if *conn == nil {
		if *conn, err = net.Dial("tcp", queue[0].Addr); err != nil {
			return err
		}
		queue = append([]Call{{Frame: apiVersions}}, queue...)
	}
	for _, call := range queue {
		var size uint32
		if _, err := (*conn).Write(call.Frame); err != nil {
			return err
		}
		if err := binary.Read(*conn, binary.BigEndian, &size); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, *conn, int64(size)); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the connections.
func (p *Player) Close() {
	for _, conns := range p.conns {
		for _, conn := range conns {
			if conn != nil {
				conn.Close()
			}
		}
	}
}
