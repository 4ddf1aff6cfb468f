package records

import (
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"lagtop/internal/config/home"
	"lagtop/internal/decode"
	"lagtop/internal/terminal/printable"
	"lagtop/model/consumer"
	"lagtop/theme"
	"lagtop/tui/widget/prompt"
)

// maxCopyBytes is about what terminals take in one OSC 52 sequence.
const maxCopyBytes = 256 << 10

// copy takes the value as it is displayed.
func (p *Pane) copy() {
	value := p.cache.of(p.selected()).value
	asBytes := p.display == asHex || value.Format == decode.Bytes
	text := value.Data
	if asBytes || p.display == asText {
		text = value.Raw
	}
	switch {
	case len(text) == 0:
		p.host.Flash(theme.Warning, "There is nothing to copy: the value is "+consumer.Placeholder(value.Raw)+".")
	case len(text) > maxCopyBytes:
		p.host.Flash(theme.Warning, byteCount(len(text))+" is too much for a terminal's clipboard; w saves the value to a file.")
	case asBytes:
		p.host.Copy("the value, as hex", hex.EncodeToString(text))
	default:
		// What is pasted reaches a terminal too, so only tabs and line breaks stay as they are.
		lines := strings.Split(string(text), "\n")
		for i, line := range lines {
			cells := strings.Split(line, "\t")
			for j := range cells {
				cells[j] = printable.Text(cells[j])
			}
			lines[i] = strings.Join(cells, "\t")
		}
		p.host.Copy("the value", strings.Join(lines, "\n"))
	}
}

func (p *Pane) askSave() {
	p.stopMoving()
	e := p.selected()
	if e.Value == nil {
		p.host.Flash(theme.Warning, "There is nothing to save: the value is null.")
		return
	}
	const maxTopicLength = 200 // inside any file system's limit on a name
	prompt.Ask(p.host, prompt.Question{
		Label: "Save to:", Initial: fmt.Sprintf("%.*s-%d-%d.bin", maxTopicLength, filepath.Base(e.Topic), e.Partition, e.Offset),
		Hint: "The value's exact bytes, " + byteCount(len(e.Value)) + ", in a new file that only you can read.",
		Submit: func(name string) error {
			if name == "" {
				return errors.New("name a file")
			}
			p.host.Go(func() func() {
				path, err := save(name, e.Value)
				return func() {
					if err != nil {
						p.host.Flash(theme.Critical, "Cannot save: "+err.Error())
					} else {
						p.host.Flash(theme.Good, "Saved "+byteCount(len(e.Value))+" to "+path)
					}
				}
			})
			return nil
		},
	})
}

func save(name string, value []byte) (path string, err error) {
	if path, err = filepath.Abs(home.Expand(name)); err != nil {
		return "", err
	}
	return path, home.WriteNew(path, value)
}
