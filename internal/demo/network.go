package demo

import (
	"net"
	"sync"
)

// network makes the brokers see each member as coming from a host of its own. Every socket is on loopback all the same.
type network struct {
	hosts sync.Map // the host to show, by the address that a connection really comes from
}

func (n *network) listen(protocol, addr string) (net.Listener, error) {
	l, err := net.Listen(protocol, addr)
	return listener{l, n}, err
}

type listener struct {
	net.Listener
	network *network
}

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return accepted{conn, l.network}, nil
}

type accepted struct {
	net.Conn
	network *network
}

func (c accepted) RemoteAddr() net.Addr {
	if host, ok := c.network.hosts.Load(c.Conn.RemoteAddr().String()); ok {
		return host.(clientHost)
	}
	return clientHost("127.0.0.1")
}

// clientHost prints as Kafka reports a member's host.
type clientHost string

func (h clientHost) Network() string { return "tcp" }
func (h clientHost) String() string  { return "/" + string(h) }

// dialer connects on behalf of one host.
type dialer struct {
	network *network
	host    clientHost
}

func (d dialer) Dial(protocol, addr string) (net.Conn, error) {
	conn, err := net.Dial(protocol, addr)
	if err != nil {
		return nil, err
	}
	d.network.hosts.Store(conn.LocalAddr().String(), d.host)
	return dialed{conn, d.network}, nil
}

type dialed struct {
	net.Conn
	network *network
}

func (c dialed) Close() error {
	c.network.hosts.Delete(c.LocalAddr().String())
	return c.Conn.Close()
}
