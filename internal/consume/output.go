package consume

import (
	"context"
	"fmt"

	"lagtop/kafka/fetch"
	"lagtop/model/consumer"
)

// Output is where a session's records go. Its methods run on the session's loop, and must not wait.
type Output interface {
	// FetchBytes is about how many bytes of a partition to fetch now; zero for none.
	FetchBytes(*Partition) int
	// Decoder is asked before each fetch of a partition.
	Decoder(*Partition) DecodeFunc

	// Reset discards all that is held of a partition, which is about to get a new position.
	Reset(*Partition)
	// Revoking comes before the last commit for partitions that the group takes back. The group waits for done.
	Revoking(partitions []*Partition, done func())
	// Revoked tells of a partition that is no longer the session's, though it may come back.
	Revoked(*Partition)
	// Removed follows Revoked and Reset for a partition whose topic is gone.
	Removed(*Partition)

	// Note is something that the user should know.
	Note(consumer.Note)
	// Degraded tells that the session goes on as less than was asked for. The
	// error is a [*LeftError] or a [*ManualError].
	Degraded(error)

	// Step follows each round of events, and Publish the jobs that the round has started.
	Step()
	Publish()
}

// DecodeFunc takes in one partition's share of a fetch, on the fetch's goroutine.
// It may give up when ctx ends, since the result is then not wanted.
type DecodeFunc func(context.Context, *fetch.Decoder, *fetch.Part) Decoded

// Decoded is what an output made of a partition's batches.
type Decoded struct {
	// Offsets are those of the records that a consumer is handed, up to the offset Next.
	Offsets []int64
	Next    int64
	// Accept runs on the loop, unless the partition's position has changed meanwhile.
	Accept func()
}

// LeftError is a membership that has ended, or never began, against the user's wish.
type LeftError struct {
	Group string
	// Joined is false if the group never took lagtop in.
	Joined bool
	Reason error
}

func (e *LeftError) Error() string {
	if !e.Joined {
		return fmt.Sprintf("did not join %s: %v", e.Group, e.Reason)
	}
	return fmt.Sprintf("left %s: %v", e.Group, e.Reason)
}

// ManualError is the end of automatic commits.
type ManualError struct{ Reason error }

func (e *ManualError) Error() string { return "committing is manual from now on: " + e.Reason.Error() }
