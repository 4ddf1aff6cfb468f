package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"lagtop/internal/decode/jsontext"
)

// appendInteger writes dates and times in ISO 8601, with all the places of their
// type. One that ISO 8601 cannot hold, such as the largest long, stays a number.
func appendInteger(dst []byte, number int64, logical string) []byte {
	if at, layout := instant(number, logical); layout != "" && at.Year() >= 1 && at.Year() <= 9999 {
		return append(at.AppendFormat(append(dst, '"'), layout), '"')
	}
	return strconv.AppendInt(dst, number, 10)
}

func instant(number int64, logical string) (at time.Time, layout string) {
	kind, places := "", ""
	switch {
	case logical == "":
		return at, ""
	case logical == "date":
		return time.Unix(number*24*60*60, 0).UTC(), time.DateOnly
	case strings.HasSuffix(logical, "-millis"):
		kind, at, places = strings.TrimSuffix(logical, "-millis"), time.UnixMilli(number).UTC(), ".000"
	case strings.HasSuffix(logical, "-micros"):
		kind, at, places = strings.TrimSuffix(logical, "-micros"), time.UnixMicro(number).UTC(), ".000000"
	case strings.HasSuffix(logical, "-nanos"):
		kind, at, places = strings.TrimSuffix(logical, "-nanos"), time.Unix(0, number).UTC(), ".000000000"
	}
	switch {
	case kind == "timestamp":
		return at, "2006-01-02T15:04:05" + places + "Z"
	case kind == "local-timestamp":
		return at, "2006-01-02T15:04:05" + places
	case kind == "time" && number >= 0 && at.Unix() < 24*60*60:
		return at, time.TimeOnly + places
	}
	return at, ""
}

func (r *reader) bytes(b []byte, n *node) {
	if r.err != nil {
		return
	}
	switch n.logical {
	case "decimal":
		r.decimal(b, n.scale)
	case "big-decimal":
		inner := reader{in: b}
		unscaled, scale := inner.take(inner.long()), inner.long()
		if inner.err != nil {
			r.fail(inner.err)
		}
		r.decimal(unscaled, scale)
	case "uuid":
		r.out = fmt.Appendf(r.out, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case "duration":
		part := binary.LittleEndian.Uint32
		r.out = fmt.Appendf(r.out, `{"months":%d,"days":%d,"milliseconds":%d}`, part(b), part(b[4:]), part(b[8:]))
	default:
		r.out = jsontext.Base64(r.out, b)
	}
}

func (r *reader) decimal(unscaled []byte, scale int64) {
	if len(unscaled) > jsontext.MaxDecimalBytes {
		r.fail(errors.New("a decimal has too many digits"))
		return
	}
	r.out = jsontext.Decimal(r.out, unscaled, scale)
}
