package decode

import (
	"context"
	"encoding/hex"
	"strconv"

	"lagtop/model"
)

// KeyText is a record's key for a sentence: short, with text in quotes and unknown bytes in hex. It is not yet printable.
func (f *Formats) KeyText(ctx context.Context, r *model.Record) string {
	const maxRunes = 60
	key := f.NewDecoder().Only(Key).Decode(ctx, r).Key
	text := string(key.Data)
	if key.Format == Bytes {
		text = "0x" + hex.EncodeToString(key.Raw)
	}
	if runes := []rune(text); len(runes) > maxRunes {
		text = string(runes[:maxRunes]) + "..."
	}
	if key.Format == Text {
		return strconv.Quote(text)
	}
	return text
}
