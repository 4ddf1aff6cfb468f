package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lagtop/internal/repair/journal"
	"lagtop/internal/repair/park"
	"lagtop/model/plan"
)

// checkKeep refuses, at the preview, a copy that could not be made or would not last.
func (d *draft) checkKeep(ctx context.Context, p *plan.Plan) error {
	if !p.Keep.Any() {
		return nil
	}
	for i := range p.Moves {
		if m := &p.Moves[i]; m.SkipsOpenTransaction() {
			return fmt.Errorf("%s has an open transaction from offset %d, whose records cannot be copied until it ends", m.TopicPartition, m.Log.Stable.Value())
		}
	}
	unfinished := unfinishedCopy(d.entries, p.Keep)
	if p.Keep.File != "" {
		return checkKeepFile(p, unfinished)
	}
	return d.checkParkTopic(ctx, p, unfinished)
}

// unfinishedCopy is the latest change that copied to the same place, if it failed or was killed before it had written every offset.
func unfinishedCopy(entries []journal.Entry, keep plan.Keep) *journal.Entry {
	keep = absolute(keep)
	for _, entry := range slices.Backward(entries) {
		if entry.Copy != keep {
			continue
		}
		if entry.Complete() {
			return nil
		}
		return &entry
	}
	return nil
}

// absolute lets the journal name a file whatever the working directory.
func absolute(keep plan.Keep) plan.Keep {
	if path, err := filepath.Abs(keep.File); keep.File != "" && err == nil {
		keep.File = path
	}
	return keep
}

func checkKeepFile(p *plan.Plan, unfinished *journal.Entry) error {
	info, err := os.Lstat(p.Keep.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case unfinished == nil || !info.Mode().IsRegular():
		return fmt.Errorf("%s exists already; choose another file for the copy", p.Keep.File)
	}
	p.ResumesCopy = true
	p.Warnings = append(p.Warnings, fmt.Sprintf("Change %d did not finish, and left %s. The records that it lacks are added to it.", unfinished.ID, p.Keep.File))
	return nil
}

func (d *draft) checkParkTopic(ctx context.Context, p *plan.Plan, unfinished *journal.Entry) error {
	name := p.Keep.Topic
	topic, err := park.Find(ctx, d.admin, name)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(p.Moves, func(m plan.Move) bool { return m.Topic == name }) {
		return fmt.Errorf("cannot park in %s: the group would read the records again there", name)
	}
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	if topic.Config.Err != nil {
		warn("The settings of %s could not be read (%v). If it is compacted, it will drop records that share a key.", name, topic.Config.Err)
	}
	if slices.Contains(d.view.group.Topics(), name) {
		warn("The group also reads %s, so it will meet these records again.", name)
	}
	if unfinished != nil {
		warn("Change %d did not finish, and may have parked some of these records already. They would be in %s twice, with the same lagtop.offset.", unfinished.ID, name)
	}
	return nil
}
