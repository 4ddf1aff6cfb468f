package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lagtop/internal/cli"
)

const project = "../../.."

// pages are the README and the manual, by path.
func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(project + "/docs/*.md")
	forDevelopers, _ := filepath.Glob(project + "/docs/dev/*.md")
	paths = append(paths, forDevelopers...)
	texts := map[string]string{}
	for _, path := range append(paths, project+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// shellToken is a comment, an operator, or a word with its quotes.
	shellToken = regexp.MustCompile(`#.*|\d?[<>]+|[|&;()\n]+|(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|[^\s'"<>|&;()])+`)
	quoted     = regexp.MustCompile(`'([^']*)'|"((?:\\.|[^"\\])*)"`)
	assignment = regexp.MustCompile(`^\w+=`)
)

// commandsIn splits a script into simple commands, without their variables and redirections.
func commandsIn(script string) (commands [][]string) {
	var words []string
	redirected := false
	for _, token := range shellToken.FindAllString(strings.ReplaceAll(script, "\\\n", " ")+"\n", -1) {
		switch last := token[len(token)-1]; {
		case token[0] == '#', len(words) == 0 && assignment.MatchString(token):
		case last == '<' || last == '>':
			redirected = true
		case strings.Trim(token, "|&;()\n") == "":
			if len(words) > 0 {
				commands = append(commands, words)
			}
			words, redirected = nil, false
		case !redirected:
			words = append(words, quoted.ReplaceAllString(token, "$1$2"))
		}
	}
	return commands
}

// parse is all that lagtop checks of a command line before it acts.
func parse(args []string) error {
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestTheCheckOfExamplesFindsMistakes(t *testing.T) {
	commands := commandsIn("A=b lagtop describe 'a b' -o json 2> log | jq . # lagtop no\nlagtop groups \\\n --nope\nlagtop record")
	if len(commands) != 4 || !slices.Equal(commands[0], []string{"lagtop", "describe", "a b", "-o", "json"}) {
		t.Fatalf("got %q", commands)
	}
	if parse(commands[0][1:]) != nil || parse(commands[2][1:]) == nil || parse(commands[3][1:]) == nil {
		t.Errorf("only the first of these is right: %q", commands)
	}
}

func TestTheDocsExamplesAreCommandsThatExist(t *testing.T) {
	makefile, err := os.ReadFile(project + "/Makefile")
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for _, words := range commandsIn(block[1]) {
				var err error
				switch line := strings.Join(words, " "); {
				case filepath.Base(words[0]) == "lagtop":
					err = parse(words[1:])
				case strings.HasPrefix(line, "go run . "):
					err = parse(words[3:])
				case words[0] == "make" && !strings.Contains(string(makefile), "\n"+words[1]+":"):
					err = errors.New("no such target")
				}
				if err != nil {
					t.Errorf("%s: %q: %v", filepath.Base(path), words, err)
				}
			}
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(shellBlock.ReplaceAllString(text, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			content, err := os.ReadFile(target)
			named := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}
			if err != nil || match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(content), -1), named) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(path), match[0][1:])
			}
		}
	}
}
