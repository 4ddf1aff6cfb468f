package cli

import "lagtop/internal/recording/recorder"

var refreshOf = recorder.RefreshOf
