package cli

import "lagtop/tui"

// repairKeys gives the screens their way to change a cluster's offsets.
func (a *app) repairKeys(*cluster) tui.Repair { return tui.Repair{} }
