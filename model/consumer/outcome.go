package consumer

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// Outcome says what the broker answered to a move, and what it held afterwards.
func Outcome(move ledger.Move, result model.WriteResult) (Tone, string) {
	at, held := format.Number(move.New), "it could not be read back"
	switch {
	case result.ReadBack && result.Stored.Known:
		held = fmt.Sprintf("the broker holds %s", format.Number(result.Stored.Value.Offset))
	case result.ReadBack:
		held = "the broker holds no commit"
	}
	stored := result.ReadBack && result.Stored.Known && result.Stored.Value.Offset == move.New
	switch {
	case result.Err == nil && stored:
		return Success, fmt.Sprintf("committed %s at %s, and read it back", move.TopicPartition, at)
	case result.Err == nil:
		return Warning, fmt.Sprintf("the commit of %s at %s was accepted, but %s", move.TopicPartition, at, held)
	case stored:
		return Warning, fmt.Sprintf("the commit of %s at %s met an error (%v), but %s", move.TopicPartition, at, result.Err, held)
	case !result.ReadBack:
		return Failure, fmt.Sprintf("the commit of %s at %s failed: %v; %s", move.TopicPartition, at, result.Err, held)
	}
	return Failure, fmt.Sprintf("commit refused for %s at %s: %v; %s", move.TopicPartition, at, result.Err, held)
}
