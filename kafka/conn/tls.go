package conn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"time"

	"lagtop/model/format"
)

// TLS says whom to trust and what to present. The zero value checks a broker's
// certificate against the system's authorities, and its name.
type TLS struct {
	// Roots replaces the system's authorities.
	Roots *x509.CertPool
	// Certificates are for mutual TLS. The first that the broker would accept is sent.
	Certificates []tls.Certificate
	Verify       Verify
}

// Verify is how much of a broker's certificate is checked.
type Verify int

// The levels of checking.
const (
	VerifyFull      Verify = iota
	VerifyAuthority        // who signed it, but not whose it is
	VerifyNothing
)

// handshake is a TLS connection that remembers enough to explain its failure.
type handshake struct {
	*tls.Conn
	settings *TLS
	host     string
	// asked says that the broker asked for a client certificate; sent is the one that it got.
	asked bool
	sent  *tls.Certificate
}

func (t *TLS) client(bare net.Conn, host string) *handshake {
	h := &handshake{settings: t, host: host}
	h.Conn = tls.Client(bare, &tls.Config{
		ServerName:           host,
		InsecureSkipVerify:   true, // verify takes over
		VerifyConnection:     h.verify,
		GetClientCertificate: h.chooseCertificate,
	})
	return h
}

// Close sends no closing alert, which could wait on a broker that hangs.
func (h *handshake) Close() error { return h.NetConn().Close() }

func (h *handshake) verify(state tls.ConnectionState) error {
	if h.settings.Verify == VerifyNothing {
		return nil
	}
	leaf := *state.PeerCertificates[0]
	options := x509.VerifyOptions{Roots: h.settings.Roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(options); err != nil || h.settings.Verify == VerifyAuthority {
		return err
	}
	// Java and OpenSSL fall back on the common name, and many private authorities rely on that.
	if len(leaf.DNSNames) == 0 && h.settings.Roots != nil && leaf.Subject.CommonName != "" {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(h.host)
}

func (h *handshake) chooseCertificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	h.asked = true
	for _, certificate := range h.settings.Certificates {
		if request.SupportsCertificate(&certificate) == nil {
			h.sent = &certificate
			return h.sent, nil
		}
	}
	return new(tls.Certificate), nil
}

// certificateRefused reports whether err is the broker's reaction to our certificate, or to the lack of one.
func (h *handshake) certificateRefused(err error) bool {
	return h.asked && (hungUp(err) || isAlert(err))
}

func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func (h *handshake) explain(err error) *Fault {
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return faultf(StepTLS, err, "the broker's certificate is signed by an unknown authority (%s); give that CA with --tls-ca or ssl.truststore.location", unknown.Cert.Issuer)
	}
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return faultf(StepTLS, err, "the broker's certificate is for %s, not %s; use that host name, with --address-map if it leads elsewhere", namesOn(mismatch.Certificate), h.host)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return faultf(StepTLS, err, "the certificate of %s has expired or is not valid yet (%s); check this host's clock too", invalid.Cert.Subject, validity(invalid.Cert))
	}
	_, garbled := errors.AsType[tls.RecordHeaderError](err)
	switch refused := h.certificateRefused(err); {
	case refused && len(h.settings.Certificates) == 0:
		return faultf(StepTLS, err, "the broker requires a client certificate; give one with --tls-cert or ssl.keystore.location")
	case refused && h.sent == nil:
		return faultf(StepTLS, err, "the broker requires a client certificate from another authority than ours (%s)", h.settings.Certificates[0].Leaf.Issuer)
	case refused:
		return faultf(StepTLS, err, "the broker refused the client certificate of %s (issued by %s, valid %s)", h.sent.Leaf.Subject, h.sent.Leaf.Issuer, validity(h.sent.Leaf))
	case hungUp(err) || garbled:
		return faultf(StepTLS, err, "this port does not answer TLS, so it is probably plaintext; drop --tls, or set security.protocol to PLAINTEXT or SASL_PLAINTEXT")
	case isAlert(err):
		return faultf(StepTLS, err, "the broker refused the TLS handshake (%s); it may offer only old protocol versions or ciphers", innermost(err))
	}
	return faultf(StepTLS, err, "the TLS handshake failed (%s)", err)
}

func namesOn(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 {
		return "no host"
	}
	return format.List(names, 4)
}

func validity(certificate *x509.Certificate) string {
	return "from " + certificate.NotBefore.Format(time.DateOnly) + " to " + certificate.NotAfter.Format(time.DateOnly)
}
