package conn

import (
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"
)

// unidentified stands for the id of a broker that is known only by its address.
const unidentified = -1

var errNotAdvertised = errors.New("the cluster no longer lists it")

// Error is a failure to get any answer from a broker, as a sentence for the user.
type Error struct {
	Broker  int32
	Address string
	Err     error
}

func (e *Error) Error() string {
	switch {
	case e.Broker == unidentified:
		return fmt.Sprintf("cannot reach %s: %s", e.Address, cause(e.Err))
	case e.Address == "":
		return fmt.Sprintf("broker %d: %s", e.Broker, cause(e.Err))
	}
	return fmt.Sprintf("broker %d (%s): %s", e.Broker, e.Address, cause(e.Err))
}

func (e *Error) Unwrap() error { return e.Err }

func cause(err error) string {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return "connection refused"
	}
	return err.Error()
}

// silence is a broker's failure to answer within that time.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("no answer within %s", time.Duration(s)) }

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
