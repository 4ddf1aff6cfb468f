//go:build kafka

package cli

import (
	"bytes"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"lagtop/internal/config"
	"lagtop/internal/monitor"
	"lagtop/internal/recording"
	"lagtop/internal/recording/playback"
	"lagtop/internal/recording/recorder"
	"lagtop/internal/report"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/diagnose"
)

// told is all that describe prints of a state, and its timeline.
func told(t *testing.T, state *monitor.State) string {
	var out bytes.Buffer
	if err := report.Describe(&out, report.FormatJSON, state); err != nil {
		t.Fatal(err)
	}
	for i := range state.Groups {
		for _, event := range state.Groups[i].Current().History.Events {
			out.WriteString(event.Time.UTC().String() + " " + event.Summary() + "\n")
		}
	}
	return regexp.MustCompile(`,"metadata":"[^"]*"`).ReplaceAllString(out.String(), "")
}

func TestPlayingGivesWhatTheLiveRunGaveAtEveryRefresh(t *testing.T) {
	k := kafkatest.Start(t, kafkatest.Config{})
	k.CreateTopic(t, "orders", 2)
	k.FillAt(t, "orders", 1, 100, time.Now().Add(-time.Hour))
	k.Traffic(t, "orders", 20, 0, 1)
	k.Consume(t, kafkatest.Consumer{Group: "billing", Topics: []string{"orders"}, BlockAt: map[kafkatest.Partition]int64{{Topic: "orders", Index: 1}: 50}})
	k.Consume(t, kafkatest.Consumer{Group: "checkout", Topics: []string{"orders"}, Kind: kafkatest.KIP848})

	c := newCluster(t.Context(), config.Settings{
		Interval:   500 * time.Millisecond,
		Connection: conn.Settings{Bootstrap: []string{k.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout},
	})
	defer c.Close()
	path := filepath.Join(t.TempDir(), "night.rec")
	writer, err := recording.Create(path, c.recordingHeader())
	if err != nil {
		t.Fatal(err)
	}
	var lived []string
	deadline := time.Now().Add(2 * kafkatest.Timeout)
	for state := range c.newMonitor(live, model.Focus{}).Watch(c.ctx) {
		if err := writer.Add(recorder.RefreshOf(state)); err != nil || time.Now().After(deadline) {
			t.Fatalf("%v, after %s", err, told(t, state))
		}
		if lived = append(lived, told(t, state)); len(lived) == 8 {
			k.Consume(t, kafkatest.Consumer{Group: "checkout", Topics: []string{"orders"}, Kind: kafkatest.KIP848})
		}
		billing, checkout := state.Group("billing"), state.Group("checkout")
		if billing != nil && checkout != nil && billing.Has(diagnose.Stalled) && len(checkout.History.Events) > 1 {
			break
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}

	file, err := recording.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	states := playback.New(file)
	for i, want := range lived {
		state, err := states.State(t.Context(), i)
		if err != nil {
			t.Fatal(err)
		}
		if got := told(t, state); got != want {
			t.Fatalf("refresh %d plays as\n%s\nand was\n%s", i, got, want)
		}
	}
}
