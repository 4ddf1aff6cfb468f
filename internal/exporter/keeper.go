package exporter

import (
	"cmp"
	"sync/atomic"
	"time"

	"lagtop/internal/recording"
	"lagtop/internal/recording/flight"
)

// keeper writes a cluster's refreshes and alarms in the background, so that a slow or full disk holds up nothing else.
type keeper struct {
	recorder *flight.Recorder
	alarms   *alarmsFile
	queue    chan kept
	done     chan struct{}

	failing, behind atomic.Bool
	bytes           atomic.Int64
}

type kept struct {
	refresh recording.Refresh
	alarms  Alarms
}

const (
	// maxQueued bounds the snapshots that wait for the disk.
	maxQueued = 8
	// maxCloseWait is how long the end waits for the disk.
	maxCloseWait = 5 * time.Second
)

func newKeeper(recorder *flight.Recorder) *keeper {
	k := &keeper{recorder: recorder, alarms: newAlarmsFile(recorder.Dir()), queue: make(chan kept, maxQueued), done: make(chan struct{})}
	k.bytes.Store(recorder.Bytes())
	return k
}

// add drops the refresh if the disk is too far behind.
func (k *keeper) add(refresh recording.Refresh, alarms Alarms) {
	select {
	case k.queue <- kept{refresh, alarms}:
		k.behind.Store(false)
	default:
		k.behind.Store(true)
	}
}

func (k *keeper) isRecording() bool { return !k.failing.Load() && !k.behind.Load() }

// run writes until close, and then closes the recorder.
func (k *keeper) run(log func(string)) {
	defer close(k.done)
	for next := range k.queue {
		err := cmp.Or(k.recorder.Add(next.refresh), k.alarms.save(next.alarms))
		k.bytes.Store(k.recorder.Bytes())
		switch wasFailing := k.failing.Swap(err != nil); {
		case err != nil && !wasFailing:
			log("the recording has stopped, and will be tried again: " + err.Error())
		case err == nil && wasFailing:
			log("recording again")
		}
	}
	if err := k.recorder.Close(); err != nil {
		log("closing the recording: " + err.Error())
	}
}

func (k *keeper) close() {
	close(k.queue)
	select {
	case <-k.done:
	case <-time.After(maxCloseWait):
	}
}
