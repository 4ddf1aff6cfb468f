package conn

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"lagtop/model/format"
)

// Passed is a step that succeeded, and what it found.
type Passed struct {
	Step   Step
	Detail string
	// Caveat is what deserves attention all the same.
	Caveat string
}

// Bootstrap is the addresses that the cluster is first asked at.
func (c *Cluster) Bootstrap() []string { return c.settings.Bootstrap }

// CheckSteps opens a new connection and tells how far it got. The error is what any call would give.
func (c *Cluster) CheckSteps(ctx context.Context, address string) ([]Passed, *Fault) {
	pool := c.NewPool(0)
	defer pool.Close()
	var opened *socket
	err := pool.do(ctx, address, nil, func(conn *Conn) error {
		opened = conn.socket
		return conn.Ping()
	})
	reached := stepOf(err)
	var passed []Passed
	for step := range reached {
		if p := c.describe(ctx, step, address, opened); p.Detail != "" {
			passed = append(passed, p)
		}
	}
	if reached == StepTCP && errors.Is(err, syscall.ECONNREFUSED) {
		return passed, faultf(reached, err, "%s, so nothing listens there: the broker is down, or the port is wrong", err)
	}
	if err != nil {
		return passed, faultf(reached, err, "%s", err)
	}
	return passed, nil
}

// describe has no detail for a step that does not apply. s is nil unless every step was passed.
func (c *Cluster) describe(ctx context.Context, step Step, address string, s *socket) Passed {
	settings, reachable := c.settings, c.settings.AddressMap.reachable(address)
	host, _, _ := net.SplitHostPort(reachable)
	p := Passed{Step: step}
	switch {
	case step == StepProxy && settings.Proxy != nil:
		p.Detail = "through " + settings.Proxy.Host + ", which also resolves names"
	case step == StepName && settings.Proxy == nil && net.ParseIP(host) != nil:
		p.Detail = host + " is an address"
	case step == StepName && settings.Proxy == nil:
		ctx, cancel := context.WithTimeout(ctx, settings.Timeout)
		defer cancel()
		if found, err := net.DefaultResolver.LookupHost(ctx, host); err == nil {
			p.Detail = host + " is " + format.List(found, 3)
		}
	case step == StepTCP:
		p.Detail = "connected to " + reachable
		if reachable != address {
			p.Detail += ", by the address map"
		}
	case step == StepTLS && settings.TLS != nil:
		p.Detail, p.Caveat = describeTLS(settings.TLS, s)
	case step == StepTLS && s != nil:
		p.Detail = "not used"
	case step == StepVersions:
		p.Detail = describeVersions(s)
	case step == StepSASL && settings.Login == nil:
		p.Detail = "not used"
	case step == StepSASL:
		p.Detail = "logged in with " + settings.Login.Mechanism()
		if password, ok := settings.Login.(Password); ok {
			p.Detail += fmt.Sprintf(" as %q", password.User)
		}
		if settings.TLS == nil && slices.Contains([]string{sarama.SASLTypePlaintext, sarama.SASLTypeOAuth}, settings.Login.Mechanism()) {
			p.Caveat = "without TLS, the secret crosses the network in the clear"
		}
	}
	return p
}

// expiryNotice is how long before its end a certificate gets a caveat.
const expiryNotice = 14 * 24 * time.Hour

func describeTLS(settings *TLS, s *socket) (detail, caveat string) {
	caveats := map[Verify][]string{
		VerifyAuthority: {"the broker's host name is not checked"},
		VerifyNothing:   {"the broker's certificate is not checked at all"},
	}[settings.Verify]
	if s == nil {
		return "the handshake succeeded", strings.Join(caveats, "; ")
	}
	secured := s.Conn.(*handshake)
	state := secured.ConnectionState()
	certificates := []*x509.Certificate{state.PeerCertificates[0]}
	detail = fmt.Sprintf("%s; the broker is %s until %s", tls.VersionName(state.Version), certificates[0].Subject, certificates[0].NotAfter.Format(time.DateOnly))
	if secured.sent != nil {
		certificates = append(certificates, secured.sent.Leaf)
		detail += fmt.Sprintf("; we are %s until %s", secured.sent.Leaf.Subject, secured.sent.Leaf.NotAfter.Format(time.DateOnly))
	}
	for _, certificate := range certificates {
		if left := time.Until(certificate.NotAfter); left > 0 && left < expiryNotice {
			caveats = append(caveats, fmt.Sprintf("the certificate of %s expires in %s", certificate.Subject, format.Duration(left)))
		}
	}
	return detail, strings.Join(caveats, "; ")
}

func describeVersions(s *socket) string {
	if s == nil {
		return "it is a Kafka broker"
	}
	guess := kversion.FromApiVersionsResponse(&kmsg.ApiVersionsResponse{ApiKeys: s.versions}).VersionGuess()
	detail := fmt.Sprintf("%d kinds of request", len(s.versions))
	if strings.HasPrefix(guess, "v") || strings.HasPrefix(guess, "at least") { // any other guess is about a server that only speaks the protocol
		detail += "; they suggest Kafka " + guess
	}
	return detail
}
