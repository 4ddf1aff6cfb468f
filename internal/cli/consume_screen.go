package cli

import "lagtop/tui"

// consumeKeys gives the screens their way to read a cluster's records.
func (a *app) consumeKeys(*cluster) tui.Consume { return tui.Consume{} }
