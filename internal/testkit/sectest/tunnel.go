package sectest

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"testing"
)

// Serve hands each connection to a new loopback port to handle, until the test ends, and returns the address.
func Serve(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer near.Close()
				defer context.AfterFunc(t.Context(), func() { _ = near.Close() })()
				handle(near)
			}()
		}
	}()
	return listener.Addr().String()
}

// Forward is what ssh -L opens: a port that leads to target.
func Forward(t testing.TB, target string) string {
	t.Helper()
	return Serve(t, func(near net.Conn) { Relay(near, target) })
}

// Relay joins a connection to a new one to target, until either ends.
func Relay(near net.Conn, target string) {
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// SOCKS is what ssh -D opens. It reaches only what routes leads to from a
// "name:port", and hangs up on any other request, as ssh does on a name that it cannot reach.
func SOCKS(t testing.TB, routes map[string]string) string {
	t.Helper()
	return Serve(t, func(near net.Conn) {
		read := func(n byte) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(near, data) // zeros lead nowhere
			return data
		}
		const version, byName = 5, 3
		read(read(2)[1])
		_, _ = near.Write([]byte{version, 0})
		if read(4)[3] != byName {
			return
		}
		host := string(read(read(1)[0]))
		target, known := routes[net.JoinHostPort(host, strconv.Itoa(int(binary.BigEndian.Uint16(read(2)))))]
		if known {
			_, _ = near.Write([]byte{version, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			Relay(near, target)
		}
	})
}
