package model

// Head is what a look at a row's first unread record found. The zero Head means that nobody looked.
type Head struct {
	// NothingToRead means that only transaction markers and aborted records lie
	// between the row's commit and its end.
	NothingToRead bool
}

// Retention is a topic's own rule for deleting records.
type Retention struct{}
