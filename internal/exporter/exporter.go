// Package exporter serves the monitor's states as Prometheus metrics.
package exporter
