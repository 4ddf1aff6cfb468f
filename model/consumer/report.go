package consumer

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// CommitReport is what became of a commit that the user confirmed.
type CommitReport struct {
	Moves []ledger.Move
	// Results has one for each move, unless NotSent says why there was no request.
	Results []model.WriteResult
	NotSent error
}

// Notes has a sentence for each move, or one for a commit that was not sent.
func (r CommitReport) Notes() (notes []Note) {
	switch {
	case ledger.Outdated(r.NotSent):
		return []Note{{Severity: Failure, Text: "commit refused: " + r.NotSent.Error()}}
	case r.NotSent != nil:
		return []Note{{Severity: Failure, Text: "commit not sent: " + r.NotSent.Error()}}
	}
	for i, result := range r.Results {
		severity, text := describeResult(r.Moves[i], result)
		notes = append(notes, Note{Severity: severity, Text: text})
	}
	return notes
}

// describeResult says what became of a move, and what the broker held afterwards.
func describeResult(move ledger.Move, result model.WriteResult) (Severity, string) {
	at, held := format.Number(move.New), "it could not be read back"
	switch {
	case result.ReadBack && result.Stored.Known:
		held = fmt.Sprintf("the broker holds %s", format.Number(result.Stored.Value.Offset))
	case result.ReadBack:
		held = "the broker holds no commit"
	}
	switch result.Outcome {
	case model.WriteRefused:
		return Failure, fmt.Sprintf("commit refused for %s at %s: %v; %s", move.TopicPartition, at, result.Err, held)
	case model.WriteNotSent:
		return Failure, fmt.Sprintf("commit not sent for %s at %s: %v; %s", move.TopicPartition, at, result.Err, held)
	case model.WriteStored:
		if result.ReadBack && result.Stored.Known && result.Stored.Value.Offset == move.New {
			return Success, fmt.Sprintf("committed %s at %s, and read it back", move.TopicPartition, at)
		}
		return Warning, fmt.Sprintf("the commit of %s at %s was accepted, but %s", move.TopicPartition, at, held)
	default:
		return Failure, fmt.Sprintf("it is unknown whether the commit of %s at %s is stored: %v; %s, and it may still arrive", move.TopicPartition, at, result.Err, held)
	}
}
