package cli

import (
	"context"
	"sync"
	"time"

	"lagtop/internal/decode"
	"lagtop/kafka/inspect"
	"lagtop/model"
)

// newInspector returns what makes the further requests for findings. Its connections close with the cluster.
func (c *cluster) newInspector(pace pace) *inspect.Inspector {
	options := inspect.Options{Groups: 8, Samples: 1, Wait: min(c.settings.Interval/4, 250*time.Millisecond)}
	if pace == thorough {
		options = inspect.Options{Groups: 32, Samples: 4, Wait: 2 * time.Second}
	}
	formats := sync.OnceValues(func() (*decode.Formats, error) { return c.formats(decode.Choice{}) })
	options.KeyText = func(ctx context.Context, r *model.Record) string {
		if formats, err := formats(); err == nil {
			return formats.KeyText(ctx, r)
		}
		return "" // the pane says why
	}
	inspector := inspect.New(c.conn, options)
	c.onClose(inspector.Close)
	return inspector
}
