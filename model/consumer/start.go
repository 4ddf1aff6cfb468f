package consumer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// StartKind is a way to name a place in a log.
type StartKind uint8

// The kinds of [Start].
const (
	// AtCommit is the group's commit, or else where auto.offset.reset says.
	AtCommit StartKind = iota
	AtBeginning
	AtEnd
	AtOffset
	AtLast // N records before the end
	AtTime
)

// Start is a place to read from. The zero Start is the commit.
type Start struct {
	Kind StartKind
	// N is the offset of AtOffset, and the count of AtLast.
	N    int64
	Time time.Time
}

// Places lists what [ParseStart] reads, for help texts.
const Places = `beginning, end, commit, an offset, -N for the last N records, a time, or "15m ago"`

var (
	offsetPattern = regexp.MustCompile(`^(\d+|\d{1,3}(,\d{3})+)$`)
	lastPattern   = regexp.MustCompile(`^(?:-|last\s*)(\d+|\d{1,3}(?:,\d{3})+)$`)
)

// ParseStart reads one of the [Places]. A time that names no zone is in zone.
func ParseStart(text string, now time.Time, zone *time.Location) (Start, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch word {
	case "":
		return Start{}, errors.New("name a place: " + Places)
	case "beginning", "earliest", "start":
		return Start{Kind: AtBeginning}, nil
	case "end", "latest":
		return Start{Kind: AtEnd}, nil
	case "commit", "committed":
		return Start{Kind: AtCommit}, nil
	}
	if last := lastPattern.FindStringSubmatch(word); last != nil {
		return numbered(AtLast, last[1])
	}
	if offsetPattern.MatchString(word) {
		return numbered(AtOffset, word)
	}
	instant, err := format.ParseTime(strings.TrimSpace(text), now, zone)
	if err != nil {
		return Start{}, fmt.Errorf("%q is not a place in a log; give %s", text, Places)
	}
	return Start{Kind: AtTime, Time: instant}, nil
}

func numbered(kind StartKind, digits string) (Start, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(digits, ",", ""), 10, 64)
	if err != nil {
		return Start{}, fmt.Errorf("%s is too large for an offset", digits)
	}
	return Start{Kind: kind, N: n}, nil
}

// Seek is a move of every partition, or of one.
type Seek struct {
	Start
	Only model.Maybe[model.TopicPartition]
}

var partitionPrefix = regexp.MustCompile(`^\s*([\w.-]+)/(\d{1,9})[\s@]+(.+)$`)

// ParseSeek is [ParseStart] with a partition allowed in front: "orders/3 1200".
func ParseSeek(text string, now time.Time, zone *time.Location) (seek Seek, err error) {
	if parts := partitionPrefix.FindStringSubmatch(text); parts != nil {
		number, _ := strconv.ParseInt(parts[2], 10, 32) // nine digits always fit
		seek.Only, text = model.Some(model.TopicPartition{Topic: parts[1], Partition: int32(number)}), parts[3]
	}
	seek.Start, err = ParseStart(text, now, zone)
	return seek, err
}
