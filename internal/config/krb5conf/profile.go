// Package krb5conf reads krb5.conf as MIT Kerberos does, and writes out what a login needs of it.
//
// The Kerberos library has a parser of its own, which knows no includes and no
// list of files, has other defaults, and refuses values that stock files have.
package krb5conf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Profile is every file, merged. Of a setting's values, the first that was read counts.
type Profile struct {
	root *section
	read func(path string) ([]byte, error)
}

// section is a [section], a subsection in braces, or a name with values.
type section struct {
	values   []string
	children map[string]*section
	// final, written as "*", makes later mentions count for nothing.
	final bool
}

// open returns the child to add to, which is thrown away if it is final.
func (s *section) open(name string) *section {
	if s.children == nil {
		s.children = map[string]*section{}
	}
	switch child := s.children[name]; {
	case child == nil:
		s.children[name] = new(section)
	case child.final:
		return new(section)
	}
	return s.children[name]
}

// at is empty for a path that no file has.
func (s *section) at(path ...string) *section {
	for _, name := range path {
		if s = s.children[name]; s == nil {
			return new(section)
		}
	}
	return s
}

// Default is a setting of [libdefaults], or empty.
func (p *Profile) Default(name string) string {
	if values := p.root.at("libdefaults", name).values; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Load reads files and directories in order. Those that are absent are passed over, unless all are.
func Load(paths []string, read func(path string) ([]byte, error)) (*Profile, error) {
	p := &Profile{root: new(section), read: read}
	present := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
	if len(present) == 0 {
		present = paths
	}
	for _, path := range present {
		include := p.includeFile
		if isDirectory(path) {
			include = p.includeDirectory
		}
		if err := include(path, 0); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// includedName leaves out editors' backups and the likes of .rpmsave.
var includedName = regexp.MustCompile(`^([A-Za-z0-9_-]+|[^.].*\.conf)$`)

func (p *Profile) includeDirectory(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); includedName.MatchString(entry.Name()) && !isDirectory(path) {
			if err := p.includeFile(path, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

const maxIncludeDepth = 16

var (
	errIncludeLoop = errors.New("its includes go round in a circle")
	directive      = regexp.MustCompile(`^(include|includedir)\s+(.*\S)`)
)

func (p *Profile) includeFile(path string, depth int) error {
	if depth > maxIncludeDepth {
		return errIncludeLoop
	}
	text, err := p.read(path)
	if err != nil {
		return err
	}
	file := fileParser{root: p.root}
	for i, line := range strings.Split(string(text), "\n") {
		switch match := directive.FindStringSubmatch(line); {
		case match == nil:
			err = file.parseLine(line)
		case match[1] == "include":
			err = p.includeFile(match[2], depth+1)
		default:
			err = p.includeDirectory(match[2], depth+1)
		}
		if errors.Is(err, errIncludeLoop) && depth > 0 {
			return err
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}

// fileParser adds one file's lines to a profile. Its errors quote none, since the file may be another by mistake.
type fileParser struct {
	root *section
	// open has the current section, and then its open subsections.
	open []*section
	// last is what the line before named, since a subsection's brace may have a line of its own.
	last *section
}

// trailingComment is no part of MIT's syntax, but files that are made for other readers have them.
var trailingComment = regexp.MustCompile(`(^|\s)[#;].*`)

func (f *fileParser) parseLine(line string) error {
	line = strings.TrimSpace(trailingComment.ReplaceAllString(line, ""))
	switch {
	case strings.HasPrefix(line, "["):
		name, rest, closed := strings.Cut(line[1:], "]")
		if !closed || len(f.open) > 1 {
			return errors.New(`a "]" or a "}" is missing`)
		}
		f.open = []*section{f.root.open(name)}
		f.open[0].final = strings.HasPrefix(rest, "*")
	case line == "" || len(f.open) == 0: // all before the first section is a comment
	case line == "{" && f.last != nil:
		f.open = append(f.open, f.last)
	case strings.HasPrefix(line, "}"):
		if len(f.open) == 1 {
			return errors.New(`there is one "}" too many`)
		}
		closed := f.open[len(f.open)-1]
		closed.final = closed.final || strings.HasPrefix(line, "}*")
		f.open = f.open[:len(f.open)-1]
	default:
		return f.parseRelation(line)
	}
	return nil
}

func (f *fileParser) parseRelation(line string) error {
	name, value, found := strings.Cut(line, "=")
	if !found {
		return errors.New("it should be NAME = VALUE")
	}
	name, final := strings.CutSuffix(strings.TrimSpace(name), "*")
	f.last = f.open[len(f.open)-1].open(name)
	f.last.final = final
	if value = strings.TrimSpace(value); value == "{" {
		f.open = append(f.open, f.last)
	} else if value != "" {
		f.last.values = append(f.last.values, strings.Trim(value, `"`))
	}
	return nil
}
