package names

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/terminal/grid"
	"lagtop/theme"
)

const (
	// stubLength is how much of a word is enough to recognise it: "prod".
	stubLength = 4
	// maxLead is the most characters of a word that are kept to lead up to a branch.
	maxLead = 8
	// maxUnused is the most cells that are left empty rather than filled with a piece of a shared word.
	maxUnused = 5
)

// parsed is a name as characters and words.
type parsed struct {
	chars    []char
	words    []word
	ellipsis string
}

// char is one grapheme cluster, as safe text, and its offset in the raw name.
type char struct {
	text          string
	offset, width int
}

// word is chars[from:to], which are letters and digits, and their raw text.
// Anything else separates words, as does the capital in camelCase.
type word struct {
	text     string
	from, to int
}

func parse(t *theme.Theme, name string) parsed {
	p := parsed{chars: make([]char, 0, len(name)), ellipsis: t.Ellipsis}
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var previous rune
	for offset := 0; offset < len(name); {
		cluster, _ := ansi.FirstGraphemeCluster(name[offset:], ansi.GraphemeWidth)
		safe, i := t.Text(cluster), len(p.chars)
		p.chars = append(p.chars, char{safe, offset, grid.Width(safe)})
		offset += len(cluster)

		r, _ := utf8.DecodeRuneInString(cluster)
		if inWord(r) {
			if camel := unicode.IsLower(previous) && unicode.IsUpper(r); camel || !inWord(previous) {
				p.words = append(p.words, word{from: i})
			}
			w := &p.words[len(p.words)-1]
			w.text, w.to = name[p.chars[w.from].offset:offset], i+1
		}
		previous = r
	}
	return p
}

// charAt is the index of the character that holds an offset, or else of the last.
func (p *parsed) charAt(offset int) int {
	return sort.Search(len(p.chars), func(i int) bool { return p.chars[i].offset > offset }) - 1
}

// wordAt is the word that holds a character or follows it. After the last word it is the rest of the name.
func (p *parsed) wordAt(char int) word {
	if i := slices.IndexFunc(p.words, func(w word) bool { return char < w.to }); i >= 0 {
		return p.words[i]
	}
	return word{from: char, to: len(p.chars)}
}

// splitAt makes two words of one that is long before the character, as a name without separators is.
func (p *parsed) splitAt(char int) {
	i := slices.IndexFunc(p.words, func(w word) bool { return w.from+maxLead < char && char < w.to })
	if i >= 0 {
		w := p.words[i]
		cut := p.chars[char].offset - p.chars[w.from].offset
		p.words = slices.Concat(p.words[:i], []word{{w.text[:cut], w.from, char}, {w.text[cut:], char, w.to}}, p.words[i+1:])
	}
}

// wordsFrom returns every word: those at the characters, and then the others from the name's end.
func (p *parsed) wordsFrom(chars []int) []word {
	var words []word
	for _, char := range chars {
		if w := p.wordAt(char); !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	leading := words
	for _, w := range slices.Backward(p.words) {
		if !slices.Contains(leading, w) {
			words = append(words, w)
		}
	}
	return words
}

// abbreviate keeps, as far as there is room and in this order: the character at each
// branch, the start of each of their words, and whole words, the rarest first.
func (p *parsed) abbreviate(branches []int, neighbours []string, width int) string {
	l := label{parsed: *p, kept: make([]bool, len(p.chars)), width: width}
	var shown []int
	for _, offset := range branches {
		if at := l.charAt(offset); l.keep(at, max(at, l.wordAt(at).from)+1) {
			l.splitAt(at)
			shown = append(shown, at)
		}
	}
	// Every branch gets half its stub before any gets all of it. The first word, which is often shared, gets what is left.
	for _, length := range []int{stubLength / 2, stubLength} {
		for _, at := range shown {
			if at > 0 {
				l.keepStub(at, length)
			}
		}
	}
	l.keepStub(0, max(stubLength, 1+width/4))
	for _, w := range rarestFirst(l.wordsFrom(shown), neighbours) {
		if l.keep(w.from, w.to) {
			continue
		}
		// A piece of a common word says little, and would put the family's labels out of line.
		if !w.common || width-l.drawnWidth() > maxUnused {
			l.keepStart(w.from, w.to)
		}
		break
	}
	return l.String()
}

// label is the characters of a name that are kept.
type label struct {
	parsed
	kept  []bool
	width int
}

// keep adds chars[from:to] if the label then still fits.
func (l *label) keep(from, to int) bool {
	before := slices.Clone(l.kept[from:to])
	for i := from; i < to; i++ {
		l.kept[i] = true
	}
	fits := l.drawnWidth() <= l.width
	if !fits {
		copy(l.kept[from:to], before)
	}
	return fits
}

// keepStub adds the word of a branch up to there, and up to that length.
func (l *label) keepStub(branch, length int) {
	w := l.wordAt(branch)
	l.keep(min(branch, w.from), branch)
	l.keepStart(branch, min(w.to, w.from+length))
}

// keepStart adds as much of chars[from:to] as fits.
func (l *label) keepStart(from, to int) {
	for end := from + 1; end <= to && l.keep(from, end); {
		end++
	}
}

func (l *label) drawnWidth() (width int) {
	l.each(func(c char) { width += c.width })
	return width
}

// each calls draw with each character of the label. An ellipsis stands for what is left out, unless that is as narrow.
func (l *label) each(draw func(char)) {
	for i := 0; i < len(l.chars); i++ {
		first := i
		for !l.kept[i] && i+1 < len(l.chars) && !l.kept[i+1] {
			i++
		}
		if asNarrow := first == i && l.chars[i].width == 1; l.kept[i] || asNarrow {
			draw(l.chars[i])
		} else {
			draw(char{text: l.ellipsis, width: 1})
		}
	}
}

func (l *label) String() string {
	var text strings.Builder
	l.each(func(c char) { text.WriteString(c.text) })
	return text.String()
}
