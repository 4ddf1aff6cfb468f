// Package registry reads schemas from a Confluent-compatible Schema Registry. It
// writes nothing there, caches nothing, and quotes no credential in an error.
package registry

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"lagtop/internal/background/wait"
)

// Settings say how to reach a registry. With no URLs there is none.
type Settings struct {
	// URLs are tried in turn. One may hold user:password@, which User overrides.
	URLs []string
	User string
	// Password goes with User. Token, a bearer token, overrides both.
	Password, Token Secret
	Header          http.Header
	Transport       http.RoundTripper
	// Timeout is the longest that one URL may take over one request.
	Timeout time.Duration
}

// Secret is asked for each request, so that nothing is fetched or run until one is made.
type Secret func(context.Context) (string, error)

// Client is safe for concurrent use.
type Client struct {
	settings  Settings
	urls      []*url.URL
	http      http.Client
	preferred atomic.Int64 // the URL that answered last
}

// New checks the URLs, and connects to nothing yet.
func New(settings Settings) (*Client, error) {
	c := &Client{settings: settings, http: http.Client{
		Transport: settings.Transport,
		Timeout:   cmp.Or(settings.Timeout, 10*time.Second),
		// A redirect could carry the credentials to another port, or out of TLS.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, text := range settings.URLs {
		address, err := url.Parse(strings.TrimSpace(text))
		if err != nil || !IsHTTP(address) {
			return nil, errors.New("the Schema Registry's address must be a URL such as https://registry:8081, with any password in it percent-encoded")
		}
		c.urls = append(c.urls, address)
	}
	return c, nil
}

// IsHTTP reports whether a URL is an http or https one whose host may be shown. An @ after
// the host means that a password with a bare /, ? or # has been taken for the host and port.
func IsHTTP(address *url.URL) bool {
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	return isHTTP && address.Host != "" && !strings.Contains(address.EscapedPath()+address.RawQuery+address.Fragment, "@")
}

// ErrNotFound is the registry's answer for a schema that it does not hold.
var ErrNotFound = errors.New("the Schema Registry does not have it")

// UnavailableError is a failure that leaves open whether the schema exists.
type UnavailableError struct {
	Address, Reason string
	// TimedOut means that it cost a whole timeout, as the next request probably will.
	TimedOut bool
	// Forbidden is a 403. A registry with access control also gives it for an id that it does not have.
	Forbidden bool
	retriable bool
}

func (u *UnavailableError) Error() string {
	return fmt.Sprintf("the Schema Registry at %s %s", u.Address, u.Reason)
}

const maxAttempts, retryBackoff = 3, 200 * time.Millisecond

// get asks each URL until one answers, and starts again if one of the failures is retriable.
func (c *Client) get(ctx context.Context, path string) (answer response, err error) {
	for attempt := 1; ; attempt++ {
		retriable, first := false, int(c.preferred.Load())
		for i := range c.urls {
			next := (first + i) % len(c.urls)
			answer, err = c.getFrom(ctx, c.urls[next], path)
			unavailable, failed := errors.AsType[*UnavailableError](err)
			if !failed {
				c.preferred.Store(int64(next))
				return answer, err
			}
			retriable = retriable || unavailable.retriable
		}
		if !retriable || attempt == maxAttempts || wait.For(ctx, time.Duration(attempt)*retryBackoff) != nil {
			return answer, err
		}
	}
}

// maxResponseBytes is far above the megabyte that a registry's own topic takes.
const maxResponseBytes = 16 << 20

func (c *Client) getFrom(ctx context.Context, base *url.URL, path string) (answer response, _ error) {
	request, err := c.request(ctx, base, path)
	if err != nil {
		return answer, &UnavailableError{Address: base.Host, Reason: "was not asked: " + err.Error()}
	}
	reply, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return answer, c.transportError(base.Host, failure)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return answer, statusError(request, reply.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxResponseBytes)).Decode(&answer); err != nil || answer.Text == "" {
		reason := fmt.Sprintf("answered with something that is not a schema of at most %d MB; check its URL", maxResponseBytes>>20)
		return answer, &UnavailableError{Address: base.Host, Reason: reason}
	}
	return answer, nil
}

func (c *Client) transportError(address string, failure *url.Error) error {
	u := &UnavailableError{Address: address}
	switch _, untrusted := errors.AsType[x509.UnknownAuthorityError](failure); {
	case failure.Timeout():
		u.Reason, u.TimedOut = "did not answer within "+c.http.Timeout.String(), true
	case untrusted:
		u.Reason = "has a certificate from an unknown authority; give that CA in the registry's TLS settings"
	default:
		u.Reason, u.retriable = "cannot be reached: "+failure.Err.Error(), true
	}
	return u
}

func statusError(request *http.Request, status int) error {
	u := &UnavailableError{Address: request.URL.Host}
	switch {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusUnauthorized && request.Header.Get("Authorization") == "":
		u.Reason = "wants a user and password, or a token (401)"
	case status == http.StatusUnauthorized:
		u.Reason = "refused the credentials (401)"
	case status == http.StatusForbidden:
		u.Reason, u.Forbidden = "does not let this user read the schema (403)", true
	default:
		u.Reason = fmt.Sprintf("answered %d %s", status, http.StatusText(status))
		u.retriable = status >= 500 || status == http.StatusTooManyRequests
	}
	return u
}

func (c *Client) request(ctx context.Context, base *url.URL, path string) (*http.Request, error) {
	bare := url.URL{Scheme: base.Scheme, Host: base.Host, Path: strings.TrimRight(base.Path, "/")}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, bare.String()+path, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.settings.Header)
	request.Header.Set("Accept", "application/vnd.schemaregistry.v1+json, application/json")
	request.Header.Set("User-Agent", "lagtop")
	ctx, cancel := context.WithTimeout(ctx, c.http.Timeout)
	defer cancel()
	switch s := c.settings; {
	case s.Token != nil:
		token, err := s.Token(ctx)
		request.Header.Set("Authorization", "Bearer "+token)
		return request, err
	case s.Password != nil:
		password, err := s.Password(ctx)
		request.SetBasicAuth(s.User, password)
		return request, err
	case s.User != "":
		request.SetBasicAuth(s.User, "")
	case base.User != nil:
		password, _ := base.User.Password()
		request.SetBasicAuth(base.User.Username(), password)
	}
	return request, nil
}
