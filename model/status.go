package model

import "slices"

// Status says in one word whether a row's lag can be taken at face value.
type Status int32

// The statuses of a row. The last four are the faults of a [Log].
const (
	StatusOK Status = iota
	StatusNoCommit
	StatusDataLost // the commit lies before the log's start
	StatusPastEnd  // the commit lies beyond the log's end
	StatusNoLeader
	StatusTopicMissing
	StatusDenied
	StatusUnreachable
)

var statusWords = []string{"ok", "no-commit", "data-lost", "past-end", "no-leader", "topic-missing", "denied", "unreachable"}

// String is the word that people and programs get.
func (s Status) String() string { return statusWords[s] }

// ParseStatus reverses [Status.String].
func ParseStatus(word string) (status Status, known bool) {
	i := slices.Index(statusWords, word)
	return Status(max(i, 0)), i >= 0
}
