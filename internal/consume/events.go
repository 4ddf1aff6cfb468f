package consume

import (
	"errors"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
)

// mailbox never makes a sender wait, so that no key waits for the session.
type mailbox struct {
	mu      sync.Mutex
	letters []func()
	wake    chan struct{}
}

func (m *mailbox) take() []func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	letters := m.letters
	m.letters = nil
	return letters
}

// post runs letter on the session's goroutine, in order, unless the session ends first.
func (s *Session) post(letter func()) {
	s.mail.mu.Lock()
	s.mail.letters = append(s.mail.letters, letter)
	s.mail.mu.Unlock()
	select {
	case s.mail.wake <- struct{}{}:
	default:
	}
}

// ErrClosed is the answer of a session that has ended.
var ErrClosed = errors.New("the records pane was closed")

// await posts a letter, and waits until the session calls its done.
func (s *Session) await(letter func(done func())) error {
	finished := make(chan struct{})
	s.post(func() { letter(func() { close(finished) }) })
	select {
	case <-finished:
		return nil
	case <-s.stopped:
		return ErrClosed
	}
}

// call runs letter on the session's goroutine, and returns its error.
func (s *Session) call(letter func() error) (err error) {
	if closed := s.await(func(done func()) { err = letter(); done() }); closed != nil {
		return closed
	}
	return err
}

// background runs a job that may wait, and then what it returned on the session's goroutine.
func (s *Session) background(job func() (then func())) {
	s.jobs.Go(func() {
		defer rescue.Terminal()
		s.post(job())
	})
}

func (s *Session) after(wait time.Duration, letter func()) {
	time.AfterFunc(wait, func() { s.post(letter) })
}
