// Package report writes results as a table for people, or as JSON or CSV for programs.
// Text from the cluster is made printable here, so callers pass it raw.
package report

// Format is a value of -o.
type Format string

// The formats.
const (
	FormatTable    Format = "table"
	FormatJSON     Format = "json"
	FormatMarkdown Format = "markdown"
	FormatCSV      Format = "csv"
)
