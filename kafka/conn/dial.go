package conn

import (
	"context"
	"errors"
	"time"
)

// dial opens a socket that closes when life ends, which is the only way to cancel a call of sarama's.
func (c *Cluster) dial(life context.Context, address string, at *progress) (*socket, error) {
	if bearer, ok := c.settings.Login.(*Bearer); ok {
		if err := bearer.rate.await(life, address); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(life, c.settings.Timeout)
	defer cancel()
	began := time.Now()
	s, err := c.takeSteps(ctx, address, at)
	switch deadline, _ := ctx.Deadline(); {
	case err == nil:
		s.life = life
		s.stopWatching = context.AfterFunc(life, func() { _ = s.Conn.Close() })
		s.log.Debug("connected", "took", time.Since(began))
		return s, nil
	case life.Err() != nil:
		return nil, life.Err()
	case !time.Now().Before(deadline):
		return nil, at.silent(c.settings.Timeout)
	}
	return nil, err
}

func (c *Cluster) takeSteps(ctx context.Context, address string, at *progress) (_ *socket, err error) {
	at.begin(StepTCP)
	bare, err := c.dialTCP(ctx, c.settings.AddressMap.reachable(address))
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = bare.Close() })
	defer func() {
		if !stopWatching() && err == nil {
			err = ctx.Err()
		}
		if err != nil {
			_ = bare.Close()
		}
	}()
	s := &socket{Conn: bare, cluster: c, address: address, life: ctx, timeout: c.settings.Timeout, log: c.log.With("broker", address, "from", bare.LocalAddr())}
	var secured *handshake
	if c.settings.TLS != nil {
		at.begin(StepTLS)
		secured = c.settings.TLS.client(bare, c.settings.AddressMap.advertisedHost(address))
		if err := secured.Handshake(); err != nil {
			return nil, secured.explain(err)
		}
		s.Conn = secured
	}
	at.begin(StepVersions)
	versions, err := s.askVersions(c.settings.Release)
	if err != nil {
		return nil, explainFirstAnswer(err, secured)
	}
	s.versions = versions
	return s, nil
}

// explainFirstAnswer is for a failure of the first request. secured is nil on a plaintext connection.
func explainFirstAnswer(err error, secured *handshake) *Fault {
	const turnOnTLS = "add --tls, or set security.protocol to SSL or SASL_SSL"
	size, oversized := errors.AsType[frameSize](err)
	switch {
	case secured != nil && secured.certificateRefused(err):
		return secured.explain(err) // TLS 1.3 tells of that only after the handshake
	case oversized && size.isTLSAlert():
		return faultf(StepTLS, err, "this port expects TLS and lagtop spoke plaintext; "+turnOnTLS)
	case oversized:
		return faultf(StepVersions, err, "what listens there is not a Kafka broker (it answered %q); check the port", size.bytes())
	case hungUp(err) && secured == nil:
		return faultf(StepVersions, err, "the connection was closed before any answer, as by a port that expects TLS or a tunnel that leads nowhere; for TLS, "+turnOnTLS)
	case hungUp(err):
		return faultf(StepVersions, err, "the connection was closed after TLS and before any answer, so this may not be a Kafka broker's port")
	}
	return faultf(StepVersions, err, "what listens there does not answer as a Kafka broker does (%s)", innermost(err))
}
