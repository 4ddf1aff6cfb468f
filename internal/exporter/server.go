package exporter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
)

const (
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 16 << 10
)

// Server is a port that is open, and not yet answered.
type Server struct {
	net.Listener
	webConfig string
}

// Listen checks webConfig, which is empty or names an exporter-toolkit file with TLS and basic auth, and opens the port.
func Listen(address, webConfig string) (*Server, error) {
	if err := web.Validate(webConfig); err != nil {
		return nil, fmt.Errorf("reading %s: %w", webConfig, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Server{Listener: listener, webConfig: webConfig}, nil
}

// Serve answers /metrics and /healthz until ctx ends. Failed handshakes and the like are noted on log.
func (s *Server) Serve(ctx context.Context, metrics http.Handler, log io.Writer) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	// A cluster that is down is no reason to restart lagtop, so this says only that it runs.
	mux.Handle("GET /healthz", plainText("ok"))
	mux.Handle("GET /{$}", plainText("lagtop serves /metrics and /healthz"))
	server := &http.Server{
		Handler: mux, ConnState: new(connections).track, MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err := web.Serve(s.Listener, server, &web.FlagConfig{WebConfigFile: &s.webConfig}, logger); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func plainText(line string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, line+"\n") }
}
