package conn

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn/token"
)

func TestIAMConnectionsToOneBrokerAreSpacedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rate, began := NewIAM(new(token.AWS)).rate, time.Now()
		for i := range 10 {
			for _, address := range []string{"a:1", "b:1"} {
				if err := rate.await(t.Context(), address); err != nil || time.Since(began) != time.Duration(i/4)*loginWindow {
					t.Errorf("connection %d to %s began after %s: %v", i, address, time.Since(began), err)
				}
			}
		}
	})
}

// refusingBroker answers the nth login with refusal(n), or accepts it for a millisecond if that is empty. It counts the tokens fetched.
func refusingBroker(t *testing.T, timeout time.Duration, refusal func(login int32) string) (pool *Pool, tokens *atomic.Int32) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	fake.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return request.ResponseKind(), nil, true
	})
	var logins atomic.Int32
	fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		answer := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		answer.SessionLifetimeMillis = 1
		if message := refusal(logins.Add(1)); message != "" {
			answer.ErrorCode, answer.ErrorMessage = kerr.SaslAuthenticationFailed.Code, &message
		}
		return answer, nil, true
	})
	tokens = new(atomic.Int32)
	login := NewBearer(func(context.Context, token.Dial) (token.Token, error) {
		tokens.Add(1)
		return token.Token{Value: "signed", Expiry: time.Now().Add(time.Hour)}, nil
	}, nil)
	pool = New(Settings{Bootstrap: fake.ListenAddrs(), ClientID: "test", Timeout: timeout, Login: login}).NewPool(0)
	t.Cleanup(pool.Close)
	return pool, tokens
}

func ping(t *testing.T, pool *Pool) (used *Conn, err error) {
	return Any(t.Context(), pool, func(c *Conn) (*Conn, error) { return c, c.Ping() })
}

const tooMany = "[446c81dc]: Too many connects"

func TestTooManyConnectsIsTriedAgainLater(t *testing.T) {
	t.Parallel()
	pool, tokens := refusingBroker(t, time.Minute, func(login int32) string { return map[int32]string{1: tooMany, 2: tooMany}[login] })
	began := time.Now()
	if _, err := ping(t, pool); err != nil || time.Since(began) < 3*firstBackOff || tokens.Load() != 1 {
		t.Errorf("after %s and %d tokens: %v", time.Since(began), tokens.Load(), err)
	}
}

func TestTooManyConnectsIsNotBlamedOnTheCredentials(t *testing.T) {
	t.Parallel()
	pool, _ := refusingBroker(t, 4*time.Second, func(int32) string { return tooMany })
	if _, err := ping(t, pool); err == nil || !strings.Contains(err.Error(), "too many new connections a second") {
		t.Errorf("got %v", err)
	}
}

func TestARefusedRenewalGoesOnWithANewConnection(t *testing.T) {
	t.Parallel()
	var refuseNext atomic.Bool
	pool, _ := refusingBroker(t, time.Minute, func(int32) string {
		if refuseNext.Swap(false) {
			return "Cannot change principals during re-authentication"
		}
		return ""
	})
	first, err := ping(t, pool)
	refuseNext.Store(true)
	used := first
	for err == nil && refuseNext.Load() {
		used, err = ping(t, pool)
	}
	if err != nil || used == first {
		t.Errorf("got %v, or the same connection", err)
	}
}
