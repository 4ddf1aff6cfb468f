package token

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// ClientCredentials is the OAuth 2 grant of that name.
type ClientCredentials struct {
	Endpoint        *url.URL
	ID, Secret      string
	Scope, Audience string
	// Roots replaces the system's authorities for the endpoint.
	Roots *x509.CertPool
}

// Fetch is a [Source].
func (c ClientCredentials) Fetch(ctx context.Context, dial Dial) (Token, error) {
	transport := &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: c.Roots}, DisableKeepAlives: true}
	if dial == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	client := &http.Client{
		Transport: transport,
		// A redirect would take the secret to a server that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	grant := clientcredentials.Config{TokenURL: c.Endpoint.String(), ClientID: c.ID, ClientSecret: c.Secret, Scopes: strings.Fields(c.Scope)}
	if c.Audience != "" {
		grant.EndpointParams = url.Values{"audience": {c.Audience}}
	}
	answer, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return Token{}, c.explain(err)
	}
	return parse(answer.AccessToken, answer.Expiry)
}

// errorCode matches the codes that RFC 6749 defines. The rest of a refusal may repeat the request.
var errorCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]+$`)

func (c ClientCredentials) explain(err error) error {
	where := "the token endpoint at " + c.Endpoint.Host
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		reason := fmt.Sprintf("HTTP %d", refusal.Response.StatusCode)
		if errorCode.MatchString(refusal.ErrorCode) {
			reason += ", " + refusal.ErrorCode
		}
		return fmt.Errorf("%s refused client %q (%s); check the URL, the client id, its secret and the scope", where, c.ID, reason)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", where, failed.Err)
	}
	return fmt.Errorf("%s answered without an access token; check the URL", where)
}
