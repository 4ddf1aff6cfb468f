//go:build kafka

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
)

// benchmarkServe runs serve and the monitor side by side on a working cluster. Scrapes come every 5 s, so each finds a new refresh.
func (e *estate) benchmarkServe(b *testing.B) {
	defer e.work(b)()
	monitor, server := e.openMonitor(newUser(b), e.Addr), newUser(b).serve("-b", e.Addr)
	kafkatest.Until(b, "every group is served", func() bool { return strings.Count(server.metrics(), "\nlagtop_group_lag{") == e.groups })
	time.Sleep(20 * time.Second)

	monitorBefore, serverBefore := cpuTime(b, monitor.Pid()), cpuTime(b, server.Pid())
	var slowest, total time.Duration
	scrapes := max(1, int(*watchFor/(5*time.Second)))
	for range scrapes {
		time.Sleep(5 * time.Second)
		began := time.Now()
		answer, err := http.Get(fmt.Sprintf("http://%s/metrics", server.addr))
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		answer.Body.Close()
		slowest, total = max(slowest, time.Since(began)), total+time.Since(began)
	}
	reportAll(b, map[string]float64{
		"scrape-ms": total.Seconds() * 1000 / float64(scrapes), "slowest-ms": slowest.Seconds() * 1000,
		"x-monitor-CPU":    float64(cpuTime(b, server.Pid())-serverBefore) / float64(cpuTime(b, monitor.Pid())-monitorBefore),
		"x-monitor-memory": peakResidentMB(server.Pid()) / peakResidentMB(monitor.Pid()),
	})
}
