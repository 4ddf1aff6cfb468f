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

// Command runs a shell command for each record, which is done when that exits 0.
type Command struct {
	Text string
	// Environment is what the command gets besides the record.
	Environment []string
	Group       string
	Retries     int
	// Park is nil to stop at a record that keeps failing.
	Park *Park
}

const (
	firstBackOff, longestBackOff = 200 * time.Millisecond, 30 * time.Second
	// After a signal a command has finishLimit to end by itself, and killLimit after SIGTERM.
	finishLimit, killLimit = 3 * time.Second, 2 * time.Second
	// turn is how long a worker stays with one partition while others may be waiting.
	turn = time.Second
)

func (*Command) grace() time.Duration { return finishLimit + 2*killLimit }

// Any program that the command starts may read the key, so that is decoded too.
func (*Command) decoder(formats *decode.Formats) *decode.Decoder { return formats.NewVerbatimDecoder() }

func (c *Command) work(w *worker, lot *feed.Batch) (failure error) {
	began := time.Now()
	for record := range lot.Records(&w.batches) {
		if w.pending.Done+w.pending.Failed > 0 {
			w.count()
			lot.Deliver(lot.Passed())
			if time.Since(began) > turn || lot.Recalled() {
				break
			}
		}
		var v verdict
		if v, failure = w.choose(record); v == take {
			v, failure = c.process(w, lot, record)
		}
		if v == halt {
			break
		}
	}
	if failure == nil && w.taken > w.pending.Done+w.pending.Parked {
		w.quota.Add(1) // it was taken, and will come again
	}
	w.count()
	lot.Deliver(lot.Passed())
	return failure
}

// process passes a record that is done or parked.
func (c *Command) process(w *worker, lot *feed.Batch, record *model.Record) (verdict, error) {
	decoded, err := w.decode(w.forSink, record)
	if decoded == nil {
		return halt, err
	}
	variables, err := c.variables(decoded)
	attempts := 0
	for wait, runnable := firstBackOff, err == nil; runnable; wait = min(2*wait, longestBackOff) {
		attempts++
		if err = c.run(w, append(variables, "LAGTOP_ATTEMPT="+strconv.Itoa(attempts)), decoded.Value.Data); err == nil {
			w.done(decoded)
			return pass, nil
		}
		// Neither of these is the record's fault.
		if w.signal.Err() != nil || w.Console.outputClosed() {
			w.stop()
			return halt, nil
		}
		if !ranAtAll(err) {
			w.pending.Failed++
			return halt, fmt.Errorf("%s: the command could not be run (%w)", placeOf(record), err)
		}
		if err = fmt.Errorf("the command failed (%w)", err); attempts > c.Retries {
			break
		}
		w.Console.Say(fmt.Sprintf("%s: %v; retry %d of %d in %s", placeOf(record), err, attempts, c.Retries, wait))
		if !backOff(w, lot, wait) {
			return halt, nil
		}
	}
	if attempts > 1 {
		err = fmt.Errorf("%w %s", err, format.Count(attempts, "time"))
	}
	w.pending.Failed++
	if c.Park == nil {
		return halt, fmt.Errorf("%s: %w; it is not committed, and --park TOPIC would set it aside", placeOf(record), err)
	}
	if parkErr := c.Park.keep(record, err); parkErr != nil {
		return halt, fmt.Errorf("%s: %w, and it could not be parked: %w", placeOf(record), err, parkErr)
	}
	w.pending.Parked++
	w.Console.Say(fmt.Sprintf("%s: %v; parked in %s", placeOf(record), err, c.Park.topic.Name))
	return pass, nil
}

// backOff reports whether the record is still to be tried after the wait.
func backOff(w *worker, lot *feed.Batch, wait time.Duration) bool {
	for ; wait > 0; wait -= firstBackOff {
		if !w.pause(firstBackOff) || lot.Recalled() {
			return false
		}
	}
	return true
}

// ranAtAll is false for the shell's codes for a command that is not executable or not found.
func ranAtAll(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() != 126 && exit.ExitCode() != 127
}

func (c *Command) run(w *worker, variables []string, value []byte) error {
	cmd := exec.Command("/bin/sh", "-c", c.Text)
	cmd.Env = slices.Concat(c.Environment, variables)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(value), output.Unwrap(w.Console.Output), output.Unwrap(w.Console.Messages)
	// In a group of its own, ctrl-c does not reach it halfway through a record.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // something that it left behind may hold its input open
	if err := cmd.Start(); err != nil {
		return err
	}
	ended, told := make(chan struct{}), make(chan struct{})
	defer close(ended)
	defer context.AfterFunc(w.signal, func() { endGroup(cmd.Process.Pid, ended, told) })()
	err := cmd.Wait()
	select {
	case <-told: // whatever its exit code, it was cut short
		return context.Canceled
	default:
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// endGroup closes told before it signals.
func endGroup(group int, ended <-chan struct{}, told chan<- struct{}) {
	select {
	case <-ended:
		return
	case <-time.After(finishLimit):
	}
	close(told)
	_ = syscall.Kill(-group, syscall.SIGTERM) // it may just have ended
	select {
	case <-ended:
	case <-time.After(killLimit):
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}

// longestVariable is a little under what Linux lets one variable hold.
const longestVariable = 120 << 10

// variables describe a record. The text of none reaches the shell as a command.
func (c *Command) variables(r *decode.Record) ([]string, error) {
	key, keyFormat := string(r.Key.Data), r.Key.Format
	if !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
		key, keyFormat = base64.StdEncoding.EncodeToString(r.Key.Data), decode.Base64
	} else if keyFormat == decode.Bytes {
		keyFormat = decode.Text
	}
	headers := decode.AppendHeaders(nil, r.Headers)
	if max(len(key), len(headers)) > longestVariable {
		return nil, fmt.Errorf("its key or its headers are over the %d KB that a variable can hold", longestVariable>>10)
	}
	variables := []string{
		"LAGTOP_GROUP=" + c.Group,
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
