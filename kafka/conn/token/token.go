// Package token fetches the tokens that OAUTHBEARER logs in with. No error of
// its quotes a token, a client secret or the body of an answer.
package token

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
	"unicode"
)

// Token is a bearer token.
type Token struct {
	Value string
	// Expiry is when it stops being of use, as far as is known.
	Expiry time.Time
}

// Source fetches a new token at each call. dial, if not nil, is the tunnel to the cluster's network.
type Source func(ctx context.Context, dial Dial) (Token, error)

// Dial opens a socket.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// assumedLife is how long a token is used that does not say when it expires.
const assumedLife = 10 * time.Second

// Read takes each token from read, which stands for a file or a command. The text
// is the token itself, or a token endpoint's JSON answer.
func Read(read func(context.Context) (string, error)) Source {
	return func(ctx context.Context, _ Dial) (Token, error) {
		text, err := read(ctx)
		if err != nil {
			return Token{}, err
		}
		var answer struct {
			AccessToken string `json:"access_token"`
		}
		if json.Unmarshal([]byte(text), &answer) == nil && answer.AccessToken != "" {
			text = answer.AccessToken
		}
		return parse(strings.TrimSpace(text), time.Time{})
	}
}

// parse dates a token by the earlier of expiry, if that is known, and its own claim, if it is a JWT.
func parse(value string, expiry time.Time) (Token, error) {
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return Token{}, errors.New("expected one token and nothing else, or JSON with an access_token")
	}
	claimed := claimedExpiry(value)
	switch {
	case claimed.IsZero():
	case time.Until(claimed) <= 0:
		return Token{}, fmt.Errorf("it expired at %s, or this host's clock is wrong", claimed.UTC().Format(time.RFC3339))
	case expiry.IsZero() || claimed.Before(expiry):
		expiry = claimed
	}
	if expiry.IsZero() {
		expiry = time.Now().Add(assumedLife)
	}
	return Token{Value: value, Expiry: expiry}, nil
}

func claimedExpiry(value string) time.Time {
	parts := strings.Split(value, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct {
		Exp float64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(claims.Exp * 1000))
}

// Unsecured makes the unsigned tokens that a development broker accepts by default.
func Unsecured(subject string) Source {
	return func(context.Context, Dial) (Token, error) {
		now := time.Now()
		expiry := now.Add(time.Hour)
		claims, err := json.Marshal(struct {
			Subject  string `json:"sub"`
			IssuedAt int64  `json:"iat"`
			Expiry   int64  `json:"exp"`
		}{subject, now.Unix(), expiry.Unix()})
		encode := base64.RawURLEncoding.EncodeToString
		return Token{Value: encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + ".", Expiry: expiry}, err
	}
}
