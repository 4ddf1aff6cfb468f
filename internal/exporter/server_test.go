package exporter

import (
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestClientsThatHangGiveWayToAScraper(t *testing.T) {
	server, err := Listen("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(t.Context(), New(Options{}), io.Discard) }()
	var hanging []net.Conn
	for range maxConnections {
		conn, err := net.Dial("tcp", server.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		hanging = append(hanging, conn)
	}
	// Both must happen before the server's own timeout would have done it.
	deadline := time.Now().Add(readTimeout * 3 / 4)
	answer, err := (&http.Client{Timeout: time.Until(deadline)}).Get("http://" + server.Addr().String() + "/metrics")
	if err != nil || answer.StatusCode != http.StatusOK {
		t.Fatalf("got %v and %v", answer, err)
	}
	answer.Body.Close()
	_ = hanging[0].SetReadDeadline(deadline)
	if _, err := hanging[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest connection gives %v", err)
	}
}
