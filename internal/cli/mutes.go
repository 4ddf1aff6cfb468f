package cli

import (
	"lagtop/internal/monitor"
	"lagtop/internal/monitor/mutes"
)

// muteStore returns the one store of the cluster's mutes. If they could not be read, closing the cluster says so.
func (c *cluster) muteStore() *mutes.Store {
	if c.mutes == nil {
		c.mutes = mutes.New(c.settings.StateDir, c.settings.Name)
		c.onClose(func() {
			if err := c.mutes.Err(); err != nil && c.warn != nil {
				c.warn(err.Error())
			}
		})
	}
	return c.mutes
}

// mutesAt lets only a live monitor remove the mutes that have ended.
func (c *cluster) mutesAt(pace pace) monitor.MuteStore {
	if pace == live {
		return c.muteStore()
	}
	return mutes.Reader{Store: c.muteStore()}
}
