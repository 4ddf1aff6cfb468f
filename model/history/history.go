// Package history remembers how offsets moved, and derives rates, ages and the time to catch up.
package history
