package role

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"lagtop/model"
)

// Name is what a group's name suggests. Parsing one is slow, so keep it.
type Name struct {
	// tool means that a command-line tool or a person at work made it up, and generated that it holds a random id.
	tool, generated bool
	// stem is the name's words without those that tell one deployment from the next.
	stem []string
	// families are the stem as one string, and that without its last word.
	families [2]string
	// version is known for "-v2", and higher for "-new" than for "-old".
	version model.Maybe[int]
}

var (
	// toolName has the default groups of Kafka's own tools, of command-line clients and of web consoles, and ksqlDB's transient queries.
	toolName = regexp.MustCompile(`^(console-(share-)?consumer-\d+$|perf-(share-)?consumer-\d+$|test-group-\d+$|kcat\b|kafkacat\b|kaf-|kafkactl\b|kafka-ui\b|` +
		`kafdrop\b|akhq\b|kowl\b|conduktor\b|offset-?explorer\b|_confluent-ksql-.*transient_)`)
	toolClient = regexp.MustCompile(`^(console-(share-)?consumer|perf-(share-)?consumer-client|kcat|kafkacat|kafkactl|rpk)\b`)
	randomID   = regexp.MustCompile(`[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`)
	version    = regexp.MustCompile(`^(.*[a-z]{3})?v(\d{1,6})$`)
)

const digits = "0123456789"

// isDeployment reports whether a word is a number, a date or a commit's hash.
func isDeployment(word string) bool {
	return strings.Trim(word, digits+"abcdef") == "" && strings.ContainsAny(word, digits)
}

// cutVersion takes a "v2" from the end of a word.
func cutVersion(word string) (rest string, number int, found bool) {
	if !strings.Contains(word, "v") {
		return word, 0, false
	}
	parts := version.FindStringSubmatch(word)
	if parts == nil {
		return word, 0, false
	}
	number, _ = strconv.Atoi(parts[2]) // at most six digits
	return parts[1], number, true
}

// ParseName reads a group's name.
func ParseName(group string) *Name {
	lower := strings.ToLower(group)
	n := &Name{tool: toolName.MatchString(lower), generated: randomID.MatchString(lower)}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if n.generated {
		lower = randomID.ReplaceAllString(lower, "")
	}
	for word := range strings.FieldsFuncSeq(lower, isSeparator) {
		if rest, number, found := cutVersion(word); found {
			n.version, word = model.Some(number), rest
		}
		switch word {
		case "old", "legacy":
			n.version = model.Some(0)
		case "new", "next":
			n.version = model.Some(2)
		case "blue", "green", "":
		default:
			if !isDeployment(word) {
				n.stem = append(n.stem, strings.TrimRight(word, digits))
			}
		}
	}
	n.families = [...]string{strings.Join(n.stem, " "), strings.Join(n.stem[:max(0, len(n.stem)-1)], " ")}
	return n
}

// IsTool reports whether a command-line tool or a console made the name up.
func (n *Name) IsTool() bool { return n.tool }

// IsLike reports whether the other has the same stem, or one more word at its end.
func (n *Name) IsLike(other *Name) bool {
	return n.families[0] != "" && slices.Contains(other.families[:], n.families[0])
}

func (n *Name) isTemporary() bool { return n.tool || n.generated }

func (n *Name) longLife() time.Duration {
	if n.tool {
		return longToolLife
	}
	return longLife
}

// isLaterThan reports whether the name says that it is a later version. A name with none is the first.
func (n *Name) isLaterThan(other *Name) bool {
	number := func(n *Name) int {
		if n.version.Known {
			return n.version.Value
		}
		return 1
	}
	return slices.Equal(n.stem, other.stem) && number(n) > number(other)
}

func isToolClient(clientID string) bool { return toolClient.MatchString(clientID) }

// connectorName is the name of the Connect sink whose group this is. Its basis is zero if it is none.
func (g *Group) connectorName() (string, Basis) {
	client := g.clientID()
	if task, isSink := strings.CutPrefix(client, "connector-consumer-"); isSink {
		return task[:max(0, strings.LastIndexByte(task, '-'))], ByClientID
	}
	if name, isSink := strings.CutPrefix(g.Group.Name, "connect-"); isSink && client == "" {
		return name, ByName
	}
	return strings.TrimPrefix(g.Group.Name, "connect-"), 0
}

// sourceAlias is the prefix of a topic that MirrorMaker has copied, if its own topics for that cluster are there too.
func sourceAlias(s *model.Snapshot, topic string) string {
	alias, _, found := strings.Cut(topic, ".")
	if !found {
		return ""
	}
	for _, own := range [...]string{alias + ".checkpoints.internal", alias + ".heartbeats", "mm2-offsets." + alias + ".internal"} {
		if s.Topic(own) != nil {
			return alias
		}
	}
	return ""
}

// IsMirrorMakerTopic reports whether a topic is named like one that shows others to be copies.
func IsMirrorMakerTopic(topic string) bool {
	return strings.HasSuffix(topic, ".internal") || strings.HasSuffix(topic, ".heartbeats")
}
