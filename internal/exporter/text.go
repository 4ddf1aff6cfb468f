package exporter

import (
	"bytes"
	"io"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"lagtop/model"
)

// processMetrics are the usual go_ and process_ ones.
func processMetrics() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// metric is the name and meaning of some series.
type metric struct {
	name, help string
	// labels follow "cluster", which every series has.
	labels  []string
	counter bool
}

func gauge(name, help string, labels ...string) metric {
	return metric{name: name, help: help, labels: labels}
}

// family is a metric, and how to add one cluster's series of it.
type family struct {
	metric
	series func(*view, *textWriter)
}

// batchSize is how many series are held before they are written. A registry
// would hold them all, which takes more memory than the monitor itself.
const batchSize = 256

// textWriter writes series in Prometheus's text format, one metric after another.
type textWriter struct {
	out io.Writer
	err error
	// cluster is that of the series which are added next.
	cluster string

	family dto.MetricFamily
	// batch has the metric's labels, and is filled again and again. Its first pending series are yet to be written.
	batch   []*dto.Metric
	pending int
	// described means that the metric's HELP and TYPE lines have been written.
	described bool
	buffer    bytes.Buffer
	metric    metric
}

// begin ends the metric before, and starts another. One that gets no series is left out.
func (w *textWriter) begin(m metric) {
	w.flush()
	w.metric, w.batch, w.described = m, w.batch[:0], false
	w.family.Name, w.family.Help, w.family.Type = &m.name, &m.help, dto.MetricType_GAUGE.Enum()
	if m.counter {
		w.family.Type = dto.MetricType_COUNTER.Enum()
	}
}

// add writes a series, with a value for each of the metric's labels.
func (w *textWriter) add(value float64, labels ...string) {
	if w.pending == len(w.batch) {
		w.batch = append(w.batch, w.newSeries())
	}
	series := w.batch[w.pending]
	*series.Gauge.Value, *series.Label[0].Value = value, w.cluster
	for i, label := range labels {
		*series.Label[1+i].Value = label
	}
	w.pending++
	if w.pending == batchSize {
		w.flush()
	}
}

// addKnown writes a series if its value is known.
func (w *textWriter) addKnown(value sample, labels ...string) {
	if value.Known {
		w.add(value.Value, labels...)
	}
}

// sample is the value of a series, which is left out if that is unknown.
type sample = model.Maybe[float64]

func number[T int | int32 | int64](n model.Maybe[T]) sample {
	return sample{Value: float64(n.Value), Known: n.Known}
}

// flag is 1 or 0.
func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// newSeries is a gauge and a counter with one value. The family's type decides which is read.
func (w *textWriter) newSeries() *dto.Metric {
	value := new(float64)
	series := &dto.Metric{Gauge: &dto.Gauge{Value: value}, Counter: &dto.Counter{Value: value}}
	for _, name := range slices.Concat([]string{"cluster"}, w.metric.labels) {
		series.Label = append(series.Label, &dto.LabelPair{Name: &name, Value: new(string)})
	}
	return series
}

func (w *textWriter) flush() {
	if w.pending > 0 {
		w.family.Metric = w.batch[:w.pending]
		w.write(&w.family, w.described)
		w.pending, w.described = 0, true
	}
}

// write leaves out the HELP and TYPE lines of a family that is continued, since they may appear only once.
func (w *textWriter) write(family *dto.MetricFamily, continued bool) {
	if w.err != nil {
		return
	}
	w.buffer.Reset()
	_, w.err = expfmt.MetricFamilyToText(&w.buffer, family)
	if w.err != nil {
		return
	}
	text := w.buffer.Bytes()
	for continued && text[0] == '#' {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	_, w.err = w.out.Write(text)
}
