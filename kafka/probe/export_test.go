package probe

import "lagtop/kafka/fetch"

// BeforeScan calls f whenever batches are about to be decompressed.
func (p *Probe) BeforeScan(f func()) {
	p.scan = func(cursors []cursor, part *fetch.Part, decoder *fetch.Decoder) {
		f()
		scan(cursors, part, decoder)
	}
}
