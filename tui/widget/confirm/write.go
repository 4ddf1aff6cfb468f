package confirm

import (
	"lagtop/internal/repair/confirmed"
	"lagtop/tui/part"
)

// Tell sees to it that the outcome of a confirmed write is told. Once the write
// has ended it calls show on the event loop, which may put the outcome on screen.
// Unless onScreen then holds for long enough to read it, the banner shows it.
func Tell(host part.Host, write *confirmed.Write, show func(), onScreen func() bool) {
	conclude := func() {
		if onScreen() {
			write.MarkTold()
		} else {
			write.Post()
		}
	}
	host.Go(func() func() {
		write.Wait()
		return func() {
			show()
			if onScreen() {
				host.After(confirmed.ReadingTime, conclude)
			} else {
				write.Post()
			}
		}
	})
}
