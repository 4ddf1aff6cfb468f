package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lagtop/internal/terminal/printable"
	"lagtop/model/suggest"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// failureCodeAnnotation, on a command, is the exit code of all its errors, wrong usage included.
const failureCodeAnnotation = "failure-code"

// usageError is a command line that cannot be right, whatever the cluster holds.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// finish reports a command's error and returns the exit code.
func (a *app) finish(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	a.warn(err.Error())
	if code, err := strconv.Atoi(cmd.Annotations[failureCodeAnnotation]); err == nil {
		return code
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitFailure
}

// warn writes a message, which may quote the cluster, to stderr.
func (a *app) warn(message string) {
	for line := range strings.SplitSeq(message, "\n") {
		_, _ = fmt.Fprintln(a.stderr, "lagtop:", printable.Text(line))
	}
}

// noteStart returns a flag that turns true when a command begins its work.
// Every error before that is cobra's, about the command line.
func noteStart(root *cobra.Command) *bool {
	started := new(bool)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		*started = err == nil
		return err
	}
	return started
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("unknown flag -%s; see %s --help, and put -- before a name that starts with a dash",
			unknown.GetSpecifiedName(), cmd.CommandPath())
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	typed := "--" + unknown.GetSpecifiedName()
	hint := suggest.Hint(typed, known)
	if hint == "" {
		hint = "; see " + cmd.CommandPath() + " --help"
	}
	return fmt.Errorf("unknown flag %s%s", typed, hint)
}
