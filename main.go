// Command lagtop is top for Kafka consumer groups.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"lagtop/internal/cli"
	"lagtop/internal/terminal/quietterm"
)

func main() {
	quietterm.Restore()
	runtime.MemProfileRate = 0 // sarama's metrics link the heap profiler in, which would sample for nobody
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
