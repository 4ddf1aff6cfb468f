package sectest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"
)

// What a [TokenServer] expects, and what its tokens say.
const (
	ClientSecret = "client-secret"
	Audience     = "kafka"
	Issuer       = "sectest"
)

// TokenServer is an OAuth server that grants client credentials. Any client id
// is accepted with [ClientSecret], and becomes the token's subject. The scope,
// if it is a number, is the token's life in seconds.
type TokenServer struct {
	*httptest.Server
	// Granted counts the tokens that were handed out.
	Granted atomic.Int64
	key     *rsa.PrivateKey
}

// NewTokenServer serves until Close.
func NewTokenServer() *TokenServer {
	s := &TokenServer{key: Identity("client.pem").PrivateKey.(*rsa.PrivateKey)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", s.grant)
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","use":"sig","alg":"RS256","n":%q,"e":"AQAB"}]}`, encode(s.key.N.Bytes()))
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// TokenURL is where clients fetch tokens.
func (s *TokenServer) TokenURL() string { return s.URL + "/token" }

// KeysURL is where brokers fetch the key that signs them.
func (s *TokenServer) KeysURL() string { return s.URL + "/keys" }

func (s *TokenServer) grant(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	if secret != ClientSecret || r.FormValue("grant_type") != "client_credentials" {
		w.WriteHeader(http.StatusUnauthorized)
		// Some servers do repeat the secret, and no message of ours may.
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "wrong secret "+secret)
		return
	}
	seconds, err := strconv.Atoi(r.FormValue("scope"))
	if err != nil {
		seconds = 3600
	}
	s.Granted.Add(1)
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, s.Sign(id, Audience, time.Duration(seconds)*time.Second), seconds)
}

// TokenPrefix starts every token, so that a leak of any can be searched for.
var TokenPrefix = encode([]byte(`{"alg":"RS256","kid":"1"}`))

// Sign makes a JWT that lasts that long.
func (s *TokenServer) Sign(subject, audience string, life time.Duration) string {
	now := time.Now()
	claims := fmt.Appendf(nil, `{"sub":%q,"aud":%q,"iss":%q,"jti":%q,"iat":%d,"exp":%d}`, subject, audience, Issuer, rand.Text(), now.Unix(), now.Add(life).Unix())
	signed := TokenPrefix + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	return signed + "." + encode(must(rsa.SignPKCS1v15(nil, s.key, crypto.SHA256, digest[:])))
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }
