package cli

import "runtime/debug"

// version is the module version that the Go toolchain stamped into the binary,
// which it derives from the repository's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
