package conn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/xdg-go/scram"

	"lagtop/model/format"
)

// Login is a way to authenticate with SASL: a [Password], a [*Bearer] or a [Kerberos].
type Login interface {
	// Mechanism is the name that brokers know it by.
	Mechanism() string
	// configure sets sarama up for connections that last no longer than ctx.
	configure(ctx context.Context, cluster *Cluster, config *sarama.Config)
	// explain gives the likely cause of a failure to log in.
	explain(err error) string
}

// Password logs in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
type Password struct {
	Method string
	User   string
	Secret string
}

// Mechanism implements [Login].
func (p Password) Mechanism() string { return p.Method }

func (p Password) configure(_ context.Context, _ *Cluster, config *sarama.Config) {
	config.Net.SASL.User, config.Net.SASL.Password = p.User, p.Secret
	hash := scram.SHA256
	if p.Method == sarama.SASLTypeSCRAMSHA512 {
		hash = scram.SHA512
	}
	config.Net.SASL.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: hash} }
}

func (p Password) explain(err error) string {
	if !refusedLogin(err) {
		return fmt.Sprintf("the broker's side of the %s exchange was not valid", p.Method)
	}
	cause := fmt.Sprintf("the user name or password is wrong: the broker refused %q with %s", p.User, p.Method)
	if p.Method != sarama.SASLTypePlaintext {
		cause += " (each SCRAM mechanism has its own passwords)"
	}
	return cause
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin leaves the password as it is, without SASLprep, because Kafka does.
func (s *scramClient) Begin(user, password, authzID string) error {
	client, err := s.hash.NewClientUnprepped(user, password, authzID)
	if err == nil {
		s.ClientConversation = client.NewConversation()
	}
	return err
}

// refusedLogin is true of a hang-up too, which is how some servers say no.
func refusedLogin(err error) bool {
	return errors.Is(err, sarama.ErrSASLAuthenticationFailed) || hungUp(err)
}

// explain turns the failure of a new connection, in that step, into a [Fault]
// if it can. It may ask the broker which mechanisms it offers.
func (c *Cluster) explain(ctx context.Context, address string, step Step, err error) error {
	login := c.settings.Login
	mechanismMayBeWrong := errors.Is(err, sarama.ErrUnsupportedSASLMechanism) || step == StepSASL && hungUp(err)
	switch _, explained := errors.AsType[*Fault](err); {
	case explained:
		return err
	case errors.Is(err, sarama.ErrIllegalSASLState):
		return faultf(StepSASL, err, "this port does not use SASL; drop the SASL settings, or use the port that does")
	case login != nil && mechanismMayBeWrong:
		offered := c.offeredMechanisms(ctx, address)
		if len(offered) > 0 && !slices.Contains(offered, login.Mechanism()) {
			return faultf(StepSASL, err, "the broker does not offer the SASL mechanism %s; it offers %s", login.Mechanism(), format.List(offered, 8))
		}
		if !hungUp(err) {
			return faultf(StepSASL, err, "the broker does not offer the SASL mechanism %s", login.Mechanism())
		}
		return faultf(StepSASL, err, "the broker hung up during the login, probably because %s", login.explain(err))
	case login != nil && (step == StepSASL || errors.Is(err, sarama.ErrSASLAuthenticationFailed)):
		fault := faultf(StepSASL, err, "%s", login.explain(err))
		if _, isPassword := login.(Password); isPassword && refusedLogin(err) && !c.hasAnswered(address) {
			c.noteRefusal(address, fault)
		}
		return fault
	case !hungUp(err):
		return err
	}
	if login == nil && !c.hasAnswered(address) {
		if offered := c.offeredMechanisms(ctx, address); len(offered) > 0 {
			return faultf(StepSASL, err, "this port requires SASL and no credentials were given; it offers %s: use --sasl-mechanism or --command-config", format.List(offered, 8))
		}
	}
	return faultf(stepCall, err, "the broker closed the connection")
}

// offeredMechanisms proposes a mechanism that does not exist, since a broker's
// refusal lists those that do. It sends no credentials.
func (c *Cluster) offeredMechanisms(ctx context.Context, address string) []string {
	s, err := c.dial(ctx, address, new(progress))
	if err != nil {
		return nil
	}
	defer s.Close()
	var answer kmsg.SASLHandshakeResponse
	if s.exchange(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "WHICH"}, &answer, maxHandshakeBytes) != nil ||
		sarama.KError(answer.ErrorCode) != sarama.ErrUnsupportedSASLMechanism {
		return nil
	}
	return slices.Sorted(slices.Values(answer.SupportedMechanisms))
}

// refusal is a broker's answer to a wrong password. It is remembered for a while, since
// trying again at every refresh would soon lock a directory account.
type refusal struct {
	fault *Fault
	until time.Time
}

const refusalLifetime = time.Minute

func (s *shared) noteRefusal(address string, fault *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[address] = refusal{fault, time.Now().Add(refusalLifetime)}
}

func (s *shared) recentRefusal(address string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.refusals[address]; time.Now().Before(last.until) {
		return last.fault
	}
	return nil
}
