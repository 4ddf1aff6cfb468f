package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lagtop/model/format"
)

const (
	// maxNamed is the most groups or topics that a sentence names.
	maxNamed = 3
	// maxSentences is the most that are given about the groups of one change.
	maxSentences = 8
)

// GroupErrors says why some of a change's groups cannot be changed.
type GroupErrors struct {
	// Total is the number of groups in the change.
	Total  int
	Groups []string
	errs   []error
}

// Add notes a group's error, unless that is nil.
func (e *GroupErrors) Add(group string, err error) {
	if err != nil {
		e.Groups, e.errs = append(e.Groups, group), append(e.errs, err)
	}
}

// Err is nil if no group has an error. For a change of one group it is that group's own.
func (e *GroupErrors) Err() error {
	switch {
	case len(e.errs) == 0:
		return nil
	case e.Total == 1:
		return e.errs[0]
	}
	return e
}

func (e *GroupErrors) Unwrap() []error { return e.errs }

// Error has a line for each reason.
func (e *GroupErrors) Error() string {
	var notes groupNotes
	for i, err := range e.errs {
		notes.add(e.Groups[i], err.Error())
	}
	yet := ""
	if refusal, ok := errors.AsType[*Refusal](e); ok && refusal.Cause != CannotKeep {
		yet = " yet"
	}
	return fmt.Sprintf("%s of %s cannot be changed%s\n", format.Number(len(e.Groups)), format.Count(e.Total, "group"), yet) +
		strings.Join(notes.sentences(e.Total), "\n")
}

// ReasonFor is a group's own part of the reason why a change was not made, which may be nil.
func ReasonFor(group string, reason error) error {
	errs, several := errors.AsType[*GroupErrors](reason)
	if !several {
		return reason
	}
	if i := slices.Index(errs.Groups, group); i >= 0 {
		return errs.errs[i]
	}
	return errors.New("another group cannot be changed")
}

// groupNotes gathers what is said about groups, each text once and in the order of its first use.
type groupNotes struct {
	texts  []string
	groups map[string][]string
}

func (n *groupNotes) add(group string, texts ...string) {
	if n.groups == nil {
		n.groups = map[string][]string{}
	}
	for _, text := range texts {
		if n.groups[text] == nil {
			n.texts = append(n.texts, text)
		}
		n.groups[text] = append(n.groups[text], group)
	}
}

// sentences puts before each text whom it concerns, out of total groups. It leaves out nothing that concerns all.
func (n *groupNotes) sentences(total int) (sentences []string) {
	var particular []string
	for _, text := range n.texts {
		switch groups := n.groups[text]; {
		case total == 1:
			sentences = append(sentences, text)
		case len(groups) == total:
			sentences = append(sentences, "Each group: "+text)
		default:
			particular = append(particular, format.List(groups, maxNamed)+": "+text)
		}
	}
	if more := len(particular) - maxSentences; more > 1 {
		particular = append(particular[:maxSentences], fmt.Sprintf("... and %s more.", format.Number(more)))
	}
	return append(sentences, particular...)
}
