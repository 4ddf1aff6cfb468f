package properties

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Module is a JAAS login module with its options.
type Module struct {
	Class   string
	Options map[string]string
}

// JAASLine reads the value of sasl.jaas.config.
func JAASLine(text string) (Module, error) {
	tokens, err := scanJAAS(text)
	if err != nil {
		return Module{}, err
	}
	module, rest, err := parseModule(tokens)
	if err == nil && len(rest) > 0 {
		err = errors.New("there is more after the semicolon; put a value that holds one in quotes")
	}
	return module, err
}

// JAASFile reads the first module of a JAAS file's KafkaClient section.
func JAASFile(text string) (Module, error) {
	tokens, err := scanJAAS(text)
	if err != nil {
		return Module{}, err
	}
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].text == "KafkaClient" && tokens[i].is("{") {
			module, _, err := parseModule(tokens[i+1:])
			return module, err
		}
	}
	return Module{}, errors.New("there is no KafkaClient section")
}

type jaasToken struct {
	text        string
	punctuation bool
}

func (t jaasToken) is(mark string) bool { return t.punctuation && t.text == mark }

func isOption(name, sign, value jaasToken) bool {
	return !name.punctuation && sign.is("=") && !value.punctuation
}

func parseModule(tokens []jaasToken) (_ Module, rest []jaasToken, _ error) {
	flags := []string{"required", "requisite", "sufficient", "optional"}
	if len(tokens) < 2 || !slices.Contains(flags, strings.ToLower(tokens[1].text)) {
		return Module{}, nil, errors.New(`it should start with a login module's class and the word "required"`)
	}
	module := Module{Class: tokens[0].text, Options: map[string]string{}}
	for rest = tokens[2:]; len(rest) > 0; rest = rest[3:] {
		if rest[0].is(";") {
			return module, rest[1:], nil
		}
		if len(rest) < 3 || !isOption(rest[0], rest[1], rest[2]) {
			return Module{}, nil, errors.New(`each option should read name="value"; in a properties file, a quote inside a value is written \\"`)
		}
		module.Options[rest[0].text] = rest[2].text
	}
	return Module{}, nil, errors.New("it should end with a semicolon, and each line but its last with a backslash")
}

var (
	// jaasLexeme has a group for each of: what is skipped, punctuation, a quoted string, a word.
	jaasLexeme = regexp.MustCompile(`\A(?:(\s+|//.*|/\*(?s:.*?)\*/)|([=;{}])|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|([^\s=;{}"']+))`)
	jaasEscape = regexp.MustCompile(`\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|.)`)
)

func scanJAAS(text string) ([]jaasToken, error) {
	var tokens []jaasToken
	for text != "" {
		match := jaasLexeme.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New(`a quote is not closed; in a properties file, a backslash inside a value is written \\\\ and a quote \\"`)
		}
		text = text[len(match[0]):]
		if quoted := match[3]; quoted != "" {
			tokens = append(tokens, jaasToken{text: jaasEscape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], unescapeJAAS)})
		} else if match[1] == "" {
			tokens = append(tokens, jaasToken{text: match[0], punctuation: match[2] != ""})
		}
	}
	return tokens, nil
}

// unescapeJAAS follows java.io.StreamTokenizer, which Kafka reads the line with.
func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if control := strings.Index("abfnrtv", escape[1:]); control >= 0 {
		return "\a\b\f\n\r\t\v"[control : control+1]
	}
	return escape[1:]
}
