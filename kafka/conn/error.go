package conn

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"
)

// unidentified stands for the id of a broker that is known only by its address.
const unidentified = -1

var (
	errNotAdvertised = errors.New("the cluster no longer lists it")
	errNoAddress     = errors.New("there is no bootstrap address")
)

// Error is a failure to get any answer from a broker, as a sentence for the user.
type Error struct {
	Broker  int32
	Address string
	Err     error
	// Advice, if not empty, ends the sentence.
	Advice string
}

// Cause is the sentence without the broker's name.
func (e *Error) Cause() string {
	if e.Advice == "" {
		return e.Err.Error()
	}
	return e.Err.Error() + "; " + e.Advice
}

func (e *Error) Error() string {
	cause := e.Cause()
	switch {
	case e.Broker != unidentified && e.Address == "":
		return fmt.Sprintf("broker %d: %s", e.Broker, cause)
	case e.Broker != unidentified:
		return fmt.Sprintf("broker %d (%s): %s", e.Broker, e.Address, cause)
	case stepOf(e.Err) == StepSASL:
		return fmt.Sprintf("cannot log in to %s: %s", e.Address, cause)
	}
	return fmt.Sprintf("cannot reach %s: %s", e.Address, cause)
}

func (e *Error) Unwrap() error { return e.Err }

// Step is one of the things that must succeed, in this order, before a broker answers a call.
type Step int32

// The steps. A proxy resolves names itself, so a connection takes only one of the first two.
const (
	StepProxy Step = iota
	StepName
	StepTCP
	StepTLS
	StepVersions
	StepSASL
	stepCall
)

func (s Step) String() string {
	return [...]string{"proxy", "name", "TCP", "TLS", "versions", "SASL", "request"}[s]
}

// Fault is a step that failed, with its likely cause in words.
type Fault struct {
	Step  Step
	cause string
	// err is for errors.Is only. Its text may quote what must stay secret.
	err error
}

func faultf(step Step, err error, format string, args ...any) *Fault {
	return &Fault{Step: step, cause: fmt.Sprintf(format, args...), err: err}
}

func (f *Fault) Error() string { return f.cause }
func (f *Fault) Unwrap() error { return f.err }

func stepOf(err error) Step {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Step
	}
	return stepCall
}

// progress is the step that a connection is taking. Any goroutine may read it.
type progress struct{ current atomic.Int32 }

func (p *progress) begin(step Step) { p.current.Store(int32(step)) }
func (p *progress) step() Step      { return Step(p.current.Load()) }

// silent is the fault of having waited that long in the current step.
func (p *progress) silent(waited time.Duration) *Fault {
	step := p.step()
	return faultf(step, silence(waited), "%s%s", silence(waited), map[Step]string{
		StepTCP:  " to connecting, so the host is down or a firewall drops the packets",
		StepTLS:  " to the TLS handshake, so the broker hangs or this port is plaintext",
		StepSASL: " while logging in",
	}[step])
}

// silence is a broker's failure to answer within that time.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("no answer within %s", time.Duration(s)) }

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// innermost drops the wrappers that repeat an operation and an address.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
