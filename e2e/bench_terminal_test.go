//go:build kafka

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// BenchmarkTerminalBytes counts what lagtop sends to terminals that nobody types at.
// If LAGTOP_BASELINE names another build, that runs beside it. Run it once.
func BenchmarkTerminalBytes(b *testing.B) {
	k := sharedKafka(b)
	b.Run("following", func(b *testing.B) {
		topic, group := k.Topic(b, 6), kafkatest.Name("audit")
		k.Commit(b, group, topic, 0, 0, 0, 0, 0, 0)
		produceOrders(b, k, topic, 20)
		follow := func(tm *termtest.Terminal) {
			tm.WaitFor("ord-")
			tm.Press("G")
			tm.WaitFor("following")
		}
		alone := []string{"consume", "-b", k.Addr, topic}
		compareBytes(b, view{"80x24", 80, 24, alone, follow}, view{"200x60", 200, 60, alone, follow},
			view{"beside-a-group", 200, 60, []string{"-b", k.Addr, group}, func(tm *termtest.Terminal) {
				tm.WaitFor("PARTITION")
				tm.Press("v")
				follow(tm)
			}})
	})
	b.Run("owners", func(b *testing.B) {
		topic, group := k.Topic(b, 200), kafkatest.Name("quiet")
		for i := range 20 {
			member := k.Client(b, kgo.ClientID(fmt.Sprint("worker-", i)), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.Balancers(kgo.RoundRobinBalancer()))
			go member.PollFetches(b.Context())
		}
		k.AwaitState(b, group, "Stable")
		open := func(tm *termtest.Terminal) {
			tm.WaitFor("Members (20)")
			tm.Press("3", "o")
			tm.WaitFor("Owners", "━")
		}
		args := []string{"-b", k.Addr, group}
		compareBytes(b, view{"80x24", 80, 24, args, open}, view{"200x60", 200, 60, args, open})
	})
}

// view is a screen of lagtop's, and how to get there.
type view struct {
	name          string
	width, height int
	args          []string
	reach         func(*termtest.Terminal)
}

// compareBytes watches all the views at once, in both builds.
func compareBytes(b *testing.B, views ...view) {
	builds := map[string]string{"": binary}
	if baseline := os.Getenv("LAGTOP_BASELINE"); baseline != "" {
		builds["baseline-"] = baseline
	}
	terminals := map[string]*termtest.Terminal{}
	for _, v := range views {
		for prefix, path := range builds {
			cmd := newUser(b).command(v.args...)
			cmd.Path = path
			tm := termtest.Start(b, cmd, termtest.Options{Width: v.width, Height: v.height})
			v.reach(tm)
			terminals[prefix+v.name+"-B/s"] = tm
		}
	}
	time.Sleep(4 * time.Second) // in which the tallest list fills
	rates := map[string]float64{}
	for name, tm := range terminals {
		rates[name] = float64(len(tm.Raw()))
	}
	time.Sleep(*watchFor)
	for name, tm := range terminals {
		rates[name] = (float64(len(tm.Raw())) - rates[name]) / watchFor.Seconds()
	}
	reportAll(b, rates)
}

// produceOrders writes records of 200 bytes at an even rate until the benchmark ends.
func produceOrders(b *testing.B, k *kafkatest.Cluster, topic string, perSecond int) {
	client, random := k.Client(b, kgo.ProducerLinger(0)), rand.New(rand.NewPCG(1, 1))
	var producer sync.WaitGroup
	b.Cleanup(producer.Wait)
	producer.Go(func() {
		tick := time.NewTicker(time.Second / time.Duration(perSecond))
		defer tick.Stop()
		for i := 0; b.Context().Err() == nil; i++ {
			<-tick.C
			client.Produce(context.Background(), order(topic, i, random), nil)
		}
	})
}
