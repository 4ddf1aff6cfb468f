package conn

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/conn/token"
)

// Bearer logs in with OAUTHBEARER. All connections share one token, which is
// renewed before a broker would ask for the next.
type Bearer struct {
	source     token.Source
	extensions map[string]string
	// advice is what to check when a token is refused.
	advice string
	// rate is nil for brokers that take any rate of connections.
	rate *loginRate

	// lock is held while the fields below are used. Unlike a mutex, waiting for it can be cancelled.
	lock    chan struct{}
	current string
	renewAt time.Time
}

// NewBearer fetches no token yet. extensions are the SASL extensions, which some hosted services route by.
func NewBearer(source token.Source, extensions map[string]string) *Bearer {
	return &Bearer{source: source, extensions: extensions, advice: "its audience, issuer, scope and expiry", lock: make(chan struct{}, 1)}
}

// NewIAM logs in with the tokens that MSK's IAM access control takes.
func NewIAM(signer *token.AWS) *Bearer {
	b := NewBearer(signer.Fetch, nil)
	b.advice = "the AWS credentials, the region (" + signer.Region + "), and that their IAM policy allows kafka-cluster:Connect"
	b.rate = &loginRate{freeAt: map[string][loginsPerWindow]time.Time{}}
	return b
}

// Mechanism implements [Login].
func (b *Bearer) Mechanism() string { return sarama.SASLTypeOAuth }

func (b *Bearer) configure(ctx context.Context, cluster *Cluster, config *sarama.Config) {
	config.Net.SASL.TokenProvider = tokenFunc(func() (*sarama.AccessToken, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, cluster.Timeout(), silence(cluster.Timeout()))
		defer cancel()
		value, err := b.token(ctx, cluster)
		if err != nil {
			return nil, faultf(StepSASL, nil, "getting a token: %s", err)
		}
		return &sarama.AccessToken{Token: value, Extensions: b.extensions}, nil
	})
}

func (b *Bearer) token(ctx context.Context, cluster *Cluster) (string, error) {
	select {
	case b.lock <- struct{}{}:
		defer func() { <-b.lock }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if time.Now().Before(b.renewAt) {
		return b.current, nil
	}
	var dial token.Dial
	if cluster.settings.Proxy != nil {
		dial = func(ctx context.Context, _, address string) (net.Conn, error) { return cluster.dialTCP(ctx, address) }
	}
	fresh, err := b.source(ctx, dial)
	if err != nil {
		return "", err
	}
	// sarama logs in again at 85% of a session at the earliest, and must find a new token then.
	b.current, b.renewAt = fresh.Value, time.Now().Add(time.Until(fresh.Expiry)/4*3)
	cluster.log.Debug("got a token", "expires", fresh.Expiry)
	return b.current, nil
}

// explain also drops the token, so that the next attempt fetches another.
func (b *Bearer) explain(err error) string {
	if tooManyConnects(err) {
		return "the broker has too many new connections a second, from all of its clients together; a larger broker type takes more"
	}
	cause := "the token was not accepted; check " + b.advice
	select {
	case b.lock <- struct{}{}:
		defer func() { <-b.lock }()
	default:
		return cause
	}
	b.renewAt = time.Time{}
	said, quoted := strings.CutPrefix(err.Error(), sarama.ErrSASLAuthenticationFailed.Error()+": ")
	if quoted && errors.Is(err, sarama.ErrSASLAuthenticationFailed) && b.current != "" {
		cause += " (the broker says: " + strings.ReplaceAll(said, b.current, "[token]") + ")"
	}
	return cause
}

type tokenFunc func() (*sarama.AccessToken, error)

func (f tokenFunc) Token() (*sarama.AccessToken, error) { return f() }
