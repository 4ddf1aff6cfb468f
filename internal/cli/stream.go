package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"lagtop/internal/consume"
)

// streamFlags say how records are printed or processed.
type streamFlags struct{}

func (*streamFlags) bind(*cobra.Command) {}

// wanted reports whether a flag asks for the stream, even on a terminal.
func (*streamFlags) wanted(*cobra.Command) bool { return false }

// stream prints or processes records. admit checks the options against the cluster, and plans a join if one was asked for.
func (a *app) stream(_ *cobra.Command, _ *cluster, _ *streamFlags, options consume.Options, admit func(*consume.Options) error) error {
	return errors.Join(admit(&options), errors.New("the stream is not built yet"))
}
