package config

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// resolver acts on one cluster's merged values: it reads their files and runs their commands.
type resolver struct {
	values values
	getenv func(string) string
	ask    Prompt
	// rename, if set, turns a key of values into the one that the user writes.
	rename *strings.Replacer
}

// secret is the secret under a key, or empty if the key is not set.
func (r resolver) secret(ctx context.Context, name string) (string, error) {
	v := r.values[name]
	var (
		text []byte
		err  error
	)
	switch v.form {
	case literal:
		return v.text, nil
	case fromEnv:
		text = []byte(r.getenv(v.text))
	case fromFile:
		text, err = readText(ctx, v.path(r.getenv))
	case fromCommand:
		text, err = run(ctx, v, r.ask != nil)
	}
	if err != nil {
		return "", v.errorf("%w", err)
	}
	secret := strings.TrimRight(string(text), "\r\n")
	if secret == "" {
		return "", v.errorf("%s", map[form]string{
			fromEnv:     "the variable that it names is not set",
			fromFile:    "the file is empty",
			fromCommand: "the command printed nothing",
		}[v.form])
	}
	return secret, nil
}

// password is [resolver.secret] for a secret of one line. Password managers print notes after the first.
func (r resolver) password(ctx context.Context, name string) (string, error) {
	text, err := r.secret(ctx, name)
	if form := r.values[name].form; form == fromCommand || form == fromFile {
		text, _, _ = strings.Cut(text, "\n")
		text = strings.TrimSuffix(text, "\r")
	}
	return text, err
}

// required is [resolver.password], asked for if it is not set. neededBy is the setting that calls for it.
func (r resolver) required(ctx context.Context, name, what string, neededBy value) (string, error) {
	if _, given := r.values[name]; given {
		return r.password(ctx, name)
	}
	if r.ask != nil {
		if answer, err := r.ask(ctx, "Enter "+what); err != nil || answer != "" {
			return answer, err
		}
	}
	if r.rename != nil {
		name = r.rename.Replace(name)
	}
	variable := keyVariant{key: key{name: name}}.variable()
	return "", neededBy.errorf("%s is needed; set %s, %[2]s_FILE or %[2]s_COMMAND, or run in a terminal to be asked", what, variable)
}

// unattendedTimeout is how long a command may take when nobody can be typing into it.
const unattendedTimeout = 30 * time.Second

// run returns what a shell command prints. Neither its text nor its output reaches an error.
func run(ctx context.Context, command value, attended bool) ([]byte, error) {
	if !attended {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, unattendedTimeout)
		defer cancel()
	}
	var output cappedBuffer
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command.text)
	cmd.Dir, cmd.Stdout = command.dir, &output
	cmd.WaitDelay = 200 * time.Millisecond // an agent that it started may keep the pipe open
	if attended {
		cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	} else {
		detach(cmd)
	}
	switch err := cmd.Run(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, readError{errors.New("the command did not finish in time")}
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case output.full:
		return nil, readError{errors.New("the command printed far more than a secret")}
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, readError{errors.New("the command failed (" + err.Error() + "); run it by hand to see why")}
	}
	return output.kept.Bytes(), nil
}

type cappedBuffer struct {
	kept bytes.Buffer
	full bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.full = b.kept.Len()+len(p) > maxFileBytes
	if b.full {
		return 0, bytes.ErrTooLarge
	}
	return b.kept.Write(p)
}
