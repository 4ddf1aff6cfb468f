package selector

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lagtop/model/format"
)

// maxListed is the most values that a phrase names.
const maxListed = 3

// String says what is chosen in a few words: "matching test-*, idle for 7d". It is empty for all groups.
func (s *Selector) String() string {
	var phrases []string
	add := func(lead string, values []string) {
		if len(values) > 0 {
			phrases = append(phrases, lead+format.List(values, maxListed))
		}
	}
	add("named ", s.Names)
	add("matching ", s.Patterns)
	add("reading ", s.Topics)
	add("in state ", texts(s.States))
	add("of role ", texts(s.Roles))
	if s.IdleFor > 0 {
		phrases = append(phrases, "idle for "+format.Duration(s.IdleFor))
	}
	add("other than ", s.Except)
	return strings.Join(phrases, ", ")
}

// NoneError says that no group fits.
func (s *Selector) NoneError() error {
	if s.All() {
		return errors.New("the cluster lists no groups; if it has some, ACLs may keep this user from describing them")
	}
	return errors.New("there is no group " + s.String())
}

func texts[S ~string](values []S) (result []string) {
	for _, value := range values {
		result = append(result, string(value))
	}
	return result
}

// LeftOut names the groups that might have been chosen, by what is unknown of them.
type LeftOut map[Doubt][]string

// Sentences count them, one for each doubt.
func (l LeftOut) Sentences() (sentences []string) {
	for _, doubt := range slices.Sorted(maps.Keys(l)) {
		names := l[doubt]
		sentences = append(sentences, fmt.Sprintf("left out %s of unknown %s: %s", format.Count(len(names), "group"), doubt, format.List(names, maxListed)))
	}
	return sentences
}
