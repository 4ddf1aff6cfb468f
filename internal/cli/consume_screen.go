package cli

import (
	"errors"

	"lagtop/internal/consume"
	"lagtop/tui"
)

// consumeKeys gives the screens their way to read a cluster's records.
func (a *app) consumeKeys(*cluster) tui.Consume { return tui.Consume{} }

func (a *app) runPane(*cluster, consume.Options, bool) error {
	return errors.New("the pane is not built yet")
}
