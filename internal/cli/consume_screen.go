package cli

import (
	"errors"
	"fmt"

	"lagtop/internal/consume"
	"lagtop/internal/consume/find"
	"lagtop/internal/consume/window"
	"lagtop/internal/decode"
	"lagtop/model"
	"lagtop/tui"
	"lagtop/tui/part"
	"lagtop/tui/screen/hits"
	"lagtop/tui/screen/records"
)

// consumeKeys gives the screens their way to read a cluster's records.
func (a *app) consumeKeys(c *cluster) tui.Consume {
	options, err := c.sessionOptions()
	formats, formatsErr := c.formats(decode.Choice{})
	if err = errors.Join(err, formatsErr); err != nil {
		return tui.Consume{Refusal: err.Error()}
	}
	windows := window.NewSet(c.ctx, c.conn, formats)
	c.onClose(func() {
		if err := windows.Close(); err != nil {
			a.warn(err.Error())
		}
	})
	keys := tui.Consume{Open: func(host part.Host, wanted tui.PaneRequest) *records.Pane {
		options := options
		options.Group, options.Topics, options.From = wanted.Group, wanted.Topics, wanted.From
		return records.New(host, windows.Open(options, wanted.Lead), formats, &a.writes)
	}}
	keys.Finder = hits.Finder{Finder: find.New(c.conn, options, formats), Scope: c.ctx}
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
	err = consume.Resolve(c.ctx, c.conn, &options, join)
	sharing, mustAsk := errors.AsType[*consume.SharingError](err)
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
	windows, screen := window.NewSet(c.ctx, c.conn, formats), a.screenOptions(c, focus)
	screen.Pane = func(host part.Host) part.Pane {
		pane := func() part.Pane {
			opened := windows.Open(options, model.Maybe[model.TopicPartition]{})
			if wanted != nil {
				opened.Filter(wanted)
			}
			return records.New(host, opened, formats, &a.writes)
		}
		if !mustAsk {
			return pane()
		}
		return records.NewJoinPrompt(host, sharing.Plan, func() {
			options.Join, options.Share, mustAsk = &sharing.Plan, true, false
			host.ShowPane(pane())
		})
	}
	err = tui.Run(c.ctx, a.stdout, screen)
	c.Close() // which says so if it waits for a commit
	err = errors.Join(err, windows.Close())
	if err == nil && mustAsk {
		return fmt.Errorf("did not join %s", options.Group)
	}
	return err
}
