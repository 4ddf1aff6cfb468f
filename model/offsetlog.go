package model

// OffsetLog is what one refresh read from the offsets topic.
type OffsetLog struct{}
