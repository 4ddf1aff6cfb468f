package reading

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/ledger"
)

// Outcome says what the broker answered to a move, and what it held afterwards.
func Outcome(move ledger.Move, result model.WriteResult) (Tone, string) {
	held := "it could not be read back"
	switch {
	case result.ReadBack && result.Stored.Known:
		held = fmt.Sprintf("the broker holds %d", result.Stored.Value.Offset)
	case result.ReadBack:
		held = "the broker holds no commit"
	}
	stored := result.ReadBack && result.Stored.Known && result.Stored.Value.Offset == move.New
	switch {
	case result.Err == nil && stored:
		return Success, fmt.Sprintf("committed %s at %d, and read it back", move.TopicPartition, move.New)
	case result.Err == nil:
		return Warning, fmt.Sprintf("the commit of %s at %d was accepted, but %s", move.TopicPartition, move.New, held)
	case stored:
		return Warning, fmt.Sprintf("the commit of %s at %d met an error (%v), but %s", move.TopicPartition, move.New, result.Err, held)
	case !result.ReadBack:
		return Failure, fmt.Sprintf("the commit of %s at %d failed: %v; %s", move.TopicPartition, move.New, result.Err, held)
	}
	return Failure, fmt.Sprintf("commit refused for %s at %d: %v; %s", move.TopicPartition, move.New, result.Err, held)
}
