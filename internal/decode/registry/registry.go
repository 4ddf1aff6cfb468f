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
	favourite atomic.Int64 // the URL that answered last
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
		if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return nil, errors.New("the Schema Registry's address must be a URL such as https://registry:8081, with any password in it percent-encoded")
		}
		c.urls = append(c.urls, address)
	}
	return c, nil
}

// ErrNotFound is the registry's answer for a schema that it does not hold.
var ErrNotFound = errors.New("the Schema Registry does not have it")

// Unavailable is a failure that says nothing about the schema asked for.
type Unavailable struct {
	Address, Reason string
	// Silent means that it cost a whole timeout, as the next request probably will.
	Silent  bool
	passing bool // an immediate retry may succeed
}

func (u *Unavailable) Error() string {
	return fmt.Sprintf("the Schema Registry at %s %s", u.Address, u.Reason)
}

// get asks each URL until one answers, and goes round again if a failure may have passed.
func (c *Client) get(ctx context.Context, path string, answer *document) (err error) {
	const rounds = 3
	for round := 1; ; round++ {
		passing, first := false, int(c.favourite.Load())
		for i := range c.urls {
			turn := (first + i) % len(c.urls)
			err = c.getFrom(ctx, c.urls[turn], path, answer)
			unavailable, failed := errors.AsType[*Unavailable](err)
			if !failed {
				c.favourite.Store(int64(turn))
				return err
			}
			passing = passing || unavailable.passing
		}
		if !passing || round == rounds {
			return err
		}
		if wait.For(ctx, time.Duration(round)*200*time.Millisecond) != nil {
			return err
		}
	}
}

// maxAnswerBytes is far above the megabyte that a registry's own topic takes.
const maxAnswerBytes = 16 << 20

func (c *Client) getFrom(ctx context.Context, base *url.URL, path string, answer *document) error {
	fail := func(passing bool, format string, args ...any) error {
		return &Unavailable{Address: base.Host, Reason: fmt.Sprintf(format, args...), passing: passing}
	}
	request, err := c.request(ctx, base, path)
	if err != nil {
		return fail(false, "was not asked: %v", err)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Timeout() {
			return &Unavailable{Address: base.Host, Reason: "did not answer within " + c.http.Timeout.String(), Silent: true}
		}
		if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
			return fail(false, "has a certificate from an unknown authority; give that CA in the registry's TLS settings")
		}
		return fail(true, "cannot be reached: %v", failure.Err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusUnauthorized && request.Header.Get("Authorization") == "":
		return fail(false, "wants a user and password, or a token (401)")
	case status == http.StatusUnauthorized:
		return fail(false, "refused the credentials (401)")
	case status == http.StatusForbidden:
		return fail(false, "does not let this user read the schema (403)")
	case status != http.StatusOK:
		return fail(status >= 500 || status == http.StatusTooManyRequests, "answered %d %s", status, http.StatusText(status))
	}
	*answer = document{}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(answer); err != nil || answer.Text == "" {
		return fail(false, "answered with something that is not a schema of at most %d MB; check its URL", maxAnswerBytes>>20)
	}
	return nil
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
