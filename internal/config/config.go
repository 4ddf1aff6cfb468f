// Package config resolves flags, the environment and files into one value.
package config

import (
	"time"

	"lagtop/kafka/conn"
)

// Settings is everything that the user chose for one cluster.
type Settings struct {
	// Name is what the cluster is called on screen: its context, or its first bootstrap address.
	Name       string
	Connection conn.Settings
	Interval   time.Duration
	StateDir   string
}
