package cli

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker, in packaging/release.
var release string

// version is that of the release, or else what the Go toolchain derived from the repository.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version)
	}
	return release
}
