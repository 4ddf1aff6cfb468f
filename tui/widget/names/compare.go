package names

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// branchOffsets returns each offset at which name first differs from some other
// name, the last first. It always ends in 0, so that an unrelated name adds none.
func branchOffsets(sorted []string, name string) []int {
	var offsets []int
	// sorted[from:to] are the names that the offsets so far tell name from.
	from, found := slices.BinarySearch(sorted, name)
	to := from
	if found {
		to++
	}
	for {
		offset := 0
		if from > 0 {
			offset = commonPrefix(name, sorted[from-1])
		}
		if to < len(sorted) {
			offset = max(offset, commonPrefix(name, sorted[to]))
		}
		offsets = append(offsets, offset)
		if offset == 0 {
			return offsets
		}
		prefix := name[:offset]
		from, _ = slices.BinarySearch(sorted, prefix)
		to = from + sort.Search(len(sorted)-from, func(i int) bool { return !strings.HasPrefix(sorted[from+i], prefix) })
	}
}

func commonPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// neighboursOf returns the names on either side of name in sorted order, as a sample of its family.
func neighboursOf(sorted []string, name string) []string {
	const eachSide = 12
	at, _ := slices.BinarySearch(sorted, name)
	return sorted[max(0, at-eachSide):min(len(sorted), at+1+eachSide)]
}

// countedWord is a word of a name, and how many of its relatives have it.
// A relative is a neighbour that has at least half of the name's words, as the name itself does.
type countedWord struct {
	word
	relatives int
	// common means that three in four relatives have it.
	common bool
}

// rarestFirst orders a name's words by how many of its relatives have them, and equals as given.
// The common words come last, in one order for the whole family: the first word, and then from the name's end.
func rarestFirst(words []word, neighbours []string) []countedWord {
	var rare, common []countedWord
	for _, w := range countWords(words, neighbours) {
		if w.common {
			common = append(common, w)
		} else {
			rare = append(rare, w)
		}
	}
	slices.SortStableFunc(rare, func(a, b countedWord) int { return a.relatives - b.relatives })
	slices.SortFunc(common, func(a, b countedWord) int { return cmp.Or(min(a.from, 1)-min(b.from, 1), b.from-a.from) })
	return append(rare, common...)
}

func countWords(words []word, neighbours []string) []countedWord {
	counts, relatives := make([]int, len(words)), 0
	var shared []int
	for _, neighbour := range neighbours {
		shared = shared[:0]
		for i, w := range words {
			if strings.Contains(neighbour, w.text) {
				shared = append(shared, i)
			}
		}
		if 2*len(shared) >= len(words) {
			relatives++
			for _, i := range shared {
				counts[i]++
			}
		}
	}
	counted := make([]countedWord, len(words))
	for i, w := range words {
		counted[i] = countedWord{w, counts[i], 4*counts[i] >= 3*relatives}
	}
	return counted
}
