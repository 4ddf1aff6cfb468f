package exporter

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/common/expfmt"
)

// page is the answer to a scrape, compressed. All who scrape between two refreshes share
// one, so many scrapers cost little more than one, and a slow one holds no state.
type page struct {
	gzipped []byte
	// published is the exporter's count when the page was made.
	published uint64
}

// ServeHTTP answers a scrape.
func (e *Exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	gzipped, err := e.currentPage()
	var body io.Reader = bytes.NewReader(gzipped)
	if err == nil && !acceptsGzip(r) {
		body, err = gzip.NewReader(body)
	} else if err == nil {
		w.Header().Set("Content-Encoding", "gzip")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	w.Header().Set("Vary", "Accept-Encoding")
	_, _ = io.Copy(w, body) // fails only if the scraper has gone
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if strings.TrimSpace(coding) == "gzip" {
			return true
		}
	}
	return false
}

func (e *Exporter) currentPage() ([]byte, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	published := e.published.Load()
	if e.page.gzipped != nil && e.page.published == published {
		return e.page.gzipped, nil
	}
	out := bytes.NewBuffer(make([]byte, 0, len(e.page.gzipped)*9/8))
	compressor, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // fails only for an unknown level
	if err := e.write(compressor); err != nil {
		return nil, err
	}
	_ = compressor.Close() // nothing can fail in writing to memory
	e.page = page{out.Bytes(), published}
	return e.page.gzipped, nil
}

func (e *Exporter) write(out io.Writer) error {
	views := make([]*view, len(e.clusters))
	for i, c := range e.clusters {
		views[i] = c.latest.Load()
	}
	w := &textWriter{out: out}
	for _, f := range e.families {
		w.begin(f.metric)
		for _, v := range views {
			w.cluster = labelText(v.cluster)
			f.series(v, w)
		}
	}
	w.flush()
	process, _ := e.process.Gather() // what could be gathered comes beside the error
	for _, family := range process {
		w.write(family, false)
	}
	return w.err
}
