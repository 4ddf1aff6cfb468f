package stream

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/internal/terminal/output"
	"lagtop/model"
	"lagtop/model/format"
)

// command runs a shell command for each record, which is done when that exits 0.
type command struct {
	group string
	// park is nil to stop at a record that keeps failing.
	park *Park
}

const (
	minBackOff, maxBackOff = 200 * time.Millisecond, 30 * time.Second
	// After a signal a command has finishTimeout to end by itself, and killTimeout after SIGTERM.
	finishTimeout, killTimeout = 3 * time.Second, 2 * time.Second
	// timeSlice is how long a worker stays with one partition while others may be waiting.
	timeSlice = time.Second
)

func (*command) grace() time.Duration { return finishTimeout + 2*killTimeout }

// Any program that the command starts may read the key, so that is decoded too.
func (*command) decoder(formats *decode.Formats) *decode.Decoder { return formats.NewVerbatimDecoder() }

func (c *command) work(w *worker, batch *feed.Batch) (failure error) {
	began := time.Now()
	for record := range batch.Records(&w.batchDecoder) {
		if w.pending.Done+w.pending.Failed > 0 {
			w.settle()
			batch.Deliver(batch.Passed())
			if time.Since(began) > timeSlice || batch.Recalled() {
				break
			}
		}
		next, err := w.choose(record)
		if next == process {
			next, err = c.process(w, batch, record)
		}
		if next == stopBefore {
			failure = err
			break
		}
	}
	if failure == nil && w.reserved > w.pending.Done+w.pending.Parked {
		w.remaining.Add(1) // it was counted against the limit, and will come again
	}
	w.settle()
	batch.Deliver(batch.Passed())
	return failure
}

// process gives skip for a record that is done or parked.
func (c *command) process(w *worker, batch *feed.Batch, record *model.Record) (action, error) {
	decoded, err := w.decode(w.forSink, record)
	if decoded == nil {
		return stopBefore, err
	}
	variables, err := c.variables(decoded)
	attempts := 0
	for wait, runnable := minBackOff, err == nil; runnable; wait = min(2*wait, maxBackOff) {
		attempts++
		if err = c.run(w, append(variables, "LAGTOP_ATTEMPT="+strconv.Itoa(attempts)), decoded.Value.Data); err == nil {
			w.done(decoded)
			return skip, nil
		}
		// Neither of these is the record's fault.
		if w.signalled.Err() != nil || w.Console.outputClosed() {
			w.stop()
			return stopBefore, nil
		}
		if !wasStarted(err) {
			w.pending.Failed++
			return stopBefore, fmt.Errorf("%s: the command could not be run (%w)", position(record), err)
		}
		err = fmt.Errorf("the command failed (%w)", err)
		if attempts > w.Retries {
			break
		}
		w.Console.Say(fmt.Sprintf("%s: %v; retry %d of %d in %s", position(record), err, attempts, w.Retries, wait))
		if !backOff(w, batch, wait) {
			return stopBefore, nil
		}
	}
	if attempts > 1 {
		err = fmt.Errorf("%w %s", err, format.Count(attempts, "time"))
	}
	w.pending.Failed++
	if c.park == nil {
		return stopBefore, fmt.Errorf("%s: %w; it is not committed, and --park TOPIC would set it aside", position(record), err)
	}
	if parkErr := c.park.keep(record, err); parkErr != nil {
		return stopBefore, fmt.Errorf("%s: %w, and it could not be parked: %w", position(record), err, parkErr)
	}
	w.pending.Parked++
	w.Console.Say(fmt.Sprintf("%s: %v; parked in %s", position(record), err, c.park.topic.Name))
	return skip, nil
}

// backOff reports whether the record is still to be tried after the wait.
func backOff(w *worker, batch *feed.Batch, wait time.Duration) bool {
	for ; wait > 0; wait -= minBackOff {
		if !w.pause(minBackOff) || batch.Recalled() {
			return false
		}
	}
	return true
}

// wasStarted is false for the shell's codes for a command that is not executable or not found.
func wasStarted(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() != 126 && exit.ExitCode() != 127
}

func (c *command) run(w *worker, variables []string, value []byte) error {
	cmd := exec.Command("/bin/sh", "-c", w.Exec)
	cmd.Env = slices.Concat(w.Environment, variables)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(value), output.Unwrap(w.Console.Output), output.Unwrap(w.Console.Messages)
	// In a group of its own, ctrl-c does not reach it halfway through a record.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // something that it left behind may hold its input open
	if err := cmd.Start(); err != nil {
		return err
	}
	ended, terminated := make(chan struct{}), make(chan struct{})
	defer close(ended)
	defer context.AfterFunc(w.signalled, func() { terminateGroup(cmd.Process.Pid, ended, terminated) })()
	err := cmd.Wait()
	select {
	case <-terminated: // whatever its exit code, it was cut short
		return context.Canceled
	default:
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// terminateGroup closes terminated before it signals.
func terminateGroup(group int, ended <-chan struct{}, terminated chan<- struct{}) {
	select {
	case <-ended:
		return
	case <-time.After(finishTimeout):
	}
	close(terminated)
	_ = syscall.Kill(-group, syscall.SIGTERM) // it may just have ended
	select {
	case <-ended:
	case <-time.After(killTimeout):
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}

// maxVariableBytes is a little under what Linux lets one variable hold.
const maxVariableBytes = 120 << 10

// variables describe a record. The text of none reaches the shell as a command.
func (c *command) variables(r *decode.Record) ([]string, error) {
	key, keyFormat := string(r.Key.Data), r.Key.Format
	if !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
		key, keyFormat = base64.StdEncoding.EncodeToString(r.Key.Data), decode.Base64
	} else if keyFormat == decode.Bytes {
		keyFormat = decode.Text
	}
	headers := decode.AppendHeaders(nil, r.Headers)
	if max(len(key), len(headers)) > maxVariableBytes {
		return nil, fmt.Errorf("its key or its headers are over the %d KB that a variable can hold", maxVariableBytes>>10)
	}
	variables := []string{
		"LAGTOP_GROUP=" + c.group,
		"LAGTOP_TOPIC=" + r.Topic,
		"LAGTOP_PARTITION=" + strconv.Itoa(int(r.Partition)),
		"LAGTOP_OFFSET=" + strconv.FormatInt(r.Offset, 10),
		"LAGTOP_TIMESTAMP=" + strconv.FormatInt(r.Timestamp, 10),
		"LAGTOP_KEY_FORMAT=" + string(keyFormat),
		"LAGTOP_VALUE_FORMAT=" + string(r.Value.Format),
		"LAGTOP_HEADERS=" + string(headers),
	}
	if keyFormat != decode.Null {
		variables = append(variables, "LAGTOP_KEY="+key)
	}
	if r.Value.Err != nil {
		variables = append(variables, "LAGTOP_VALUE_ERROR="+strings.ReplaceAll(r.Value.Err.Error(), "\x00", ""))
	}
	return variables, nil
}
