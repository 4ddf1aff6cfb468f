package cli

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/model"
	"lagtop/tui"
	"lagtop/tui/part"
	"lagtop/tui/screen/records"
)

// consumeKeys gives the screens their way to read a cluster's records.
func (a *app) consumeKeys(c *cluster) tui.Consume {
	options, err := c.sessionOptions()
	formats, formatsErr := c.formats(decode.Choice{})
	if err = errors.Join(err, formatsErr); err != nil {
		return tui.Consume{Refusal: err.Error()}
	}
	open := &windows{cluster: c, formats: formats}
	c.onClose(func() {
		if err := open.close(); err != nil {
			a.warn(err.Error())
		}
	})
	keys := tui.Consume{Open: func(host part.Host, wanted tui.Reading) *records.Pane {
		options := options
		options.Group, options.Topics = wanted.Group, wanted.Topics
		return records.New(host, open.add(options, wanted.Lead), formats)
	}}
	if _, err := c.conn.Writable(); err != nil {
		keys.ReadOnly = err.Error()
	}
	return keys
}

// runPane shows the pane alone. It asks for the group's name where the stream would need --share.
func (a *app) runPane(c *cluster, options consume.Options, join bool, flags *streamFlags) error {
	wanted, err := flags.parseFilter()
	if err != nil {
		return usageError{err}
	}
	formats, err := c.formats(flags.formats)
	if err != nil {
		return err
	}
	err = a.admit(c, &options, join)
	sharing, mustAsk := errors.AsType[*sharingError](err)
	if err != nil && !mustAsk {
		return err
	}
	if err := formats.Check(options.Topics); err != nil {
		return err
	}
	focus := model.Focus{Only: true}
	if options.Group != "" {
		focus.Named = []string{options.Group}
	}
	open, screen := &windows{cluster: c, formats: formats}, a.screenOptions(c, focus)
	screen.Pane = func(host part.Host) part.Pane {
		pane := func() part.Pane {
			opened := open.add(options, model.Maybe[model.TopicPartition]{})
			if wanted != nil {
				opened.Filter(wanted)
			}
			return records.New(host, opened, formats)
		}
		if !mustAsk {
			return pane()
		}
		return records.NewDoorstep(host, sharing.plan, func() {
			options.Join, options.Share, mustAsk = &sharing.plan, true, false
			host.ShowPane(pane())
		})
	}
	if err = errors.Join(tui.Run(c.ctx, a.stdout, screen), open.close()); err == nil && mustAsk {
		return fmt.Errorf("did not join %s", options.Group)
	}
	return err
}

// windows are the sessions that panes have opened. The screen ends without
// closing its pane, and the last commit and the leaving must still be waited for.
type windows struct {
	cluster *cluster
	formats *decode.Formats

	mu   sync.Mutex
	open []*consume.Window
}

// window is a session that takes itself off the list, so that its records are freed.
type window struct {
	*consume.Window
	of *windows
}

func (w window) Close() error {
	err := w.Window.Close()
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	w.of.open = slices.DeleteFunc(w.of.open, func(other *consume.Window) bool { return other == w.Window })
	return err
}

func (w *windows) add(options consume.Options, lead model.Maybe[model.TopicPartition]) window {
	opened := consume.OpenWindow(w.cluster.conn, options, w.formats, lead)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = append(w.open, opened)
	return window{opened, w}
}

func (w *windows) close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, opened := range w.open {
		err = errors.Join(err, opened.Close())
	}
	return err
}
