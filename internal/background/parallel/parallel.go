// Package parallel runs a few tasks at once.
package parallel

import (
	"sync"

	"lagtop/internal/background/rescue"
)

// Run returns when all the tasks have. There must be one, which runs on the caller's goroutine.
func Run(tasks ...func()) {
	var others sync.WaitGroup
	for _, task := range tasks[1:] {
		others.Go(func() {
			defer rescue.Terminal()
			task()
		})
	}
	tasks[0]()
	others.Wait()
}
