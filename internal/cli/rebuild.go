package cli

import (
	"lagtop/internal/monitor"
	"lagtop/kafka/rebuild"
)

// withRebuilt adds groups' lag from before the watch to the snapshots of a source that reads the offsets topic, if c.rebuild asks for that.
func (c *cluster) withRebuilt(source monitor.Source) monitor.Source {
	if c.rebuild.Budget == 0 {
		return source
	}
	rebuilder := rebuild.New(c.conn, c.rebuild)
	c.onClose(rebuilder.Close)
	return annotatedSource{source, rebuilder.Annotate}
}
