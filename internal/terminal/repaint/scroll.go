package repaint

import "slices"

// scroll moves the rows from top up to bottom by some rows: upwards if that is positive. It leaves blank rows behind.
type scroll struct{ top, bottom, by int }

// scrollCost is about the bytes of its escape codes.
const scrollCost = 24

// bestScroll finds the scroll that leaves the least to send. Rows need only be alike, since
// a list may scroll beside one that does not, and the cursor's row has another style.
func bestScroll(from, to []line) (best scroll, worthIt bool) {
	inPlace, total := make([]int, len(to)), 0
	for row := range to {
		inPlace[row] = cost(&from[row], &to[row])
		total += inPlace[row]
	}
	// ifBlanked[row] is what leaving all rows above that one blank would add.
	ifBlanked := make([]int, len(to)+1)
	for row := range to {
		ifBlanked[row+1] = ifBlanked[row] + cost(new(line), &to[row]) - inPlace[row]
	}
	most := scrollCost
	for by := 1 - len(to); by < len(to) && total > 2*scrollCost; by++ {
		first := max(0, -by)
		for row, saved := first, 0; by != 0 && row < min(len(to), len(to)-by); row++ {
			if saved <= 0 {
				first, saved = row, 0
			}
			if saved == 0 && inPlace[row] == 0 {
				continue // no saving starts at a row that is already right
			}
			saved += inPlace[row] - cost(&from[row+by], &to[row])
			s := scroll{first, row + 1 + by, by}
			var lost int
			if by > 0 {
				lost = ifBlanked[s.bottom] - ifBlanked[row+1]
			} else {
				s.top, s.bottom = first+by, row+1
				lost = ifBlanked[first] - ifBlanked[s.top]
			}
			if saved-lost > most {
				best, most = s, saved-lost
			}
		}
	}
	return best, most > scrollCost
}

// cost is about the bytes that turn one line into another.
func cost(from, to *line) (bytes int) {
	if from.text == to.text {
		return 0
	}
	differed := false
	for column, c := range to.cells {
		differs := c != from.at(column)
		if differs {
			bytes++
		}
		if differs && !differed {
			bytes += moveCost
		}
		differed = differs
	}
	return bytes + len(to.rest) + moveCost
}

// apply deletes and inserts lines, which more terminals can do than scroll, and which sets no margin that a crash would leave.
func (s scroll) apply(lines []line, out *output) []line {
	count, deleteAt, insertAt := s.by, s.top, s.bottom-s.by
	if s.by < 0 {
		count, deleteAt, insertAt = -s.by, s.bottom+s.by, s.top
	}
	out.deleteLines(deleteAt, count)
	out.insertLines(insertAt, count)
	return slices.Insert(slices.Delete(lines, deleteAt, deleteAt+count), insertAt, make([]line, count)...)
}
