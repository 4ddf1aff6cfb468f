// Command lagtop is top for Kafka consumer groups.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"lagtop/internal/cli"
	"lagtop/internal/terminal/quietterm"
)

func main() {
	quietterm.Restore()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
