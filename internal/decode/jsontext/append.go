// Package jsontext appends JSON to a buffer without allocating, since encoding/json
// would take most of a stream's time. What it writes is one line, keeps every
// digit of a number, and holds nothing that a terminal would act on.
package jsontext

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"lagtop/internal/terminal/printable"
)

// String appends text, which must be valid UTF-8, in quotes.
func String(dst, text []byte) []byte {
	dst = append(dst, '"')
	start, anyNonASCII := len(dst), false
	for {
		plain, nonASCII := plainRun(text)
		dst, anyNonASCII = append(dst, text[:plain]...), anyNonASCII || nonASCII
		if plain == len(text) {
			break
		}
		switch c := text[plain]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			const digits = "0123456789abcdef"
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
		text = text[plain+1:]
	}
	if anyNonASCII {
		dst = append(dst[:start], printable.JSON(dst[start:])...)
	}
	return append(dst, '"')
}

// plainRun counts the bytes before the first quote, backslash or control
// character, eight at a time. nonASCII is true if any of them may lie beyond '~'.
func plainRun(text []byte) (n int, nonASCII bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		seen |= word | (word + ones)
		special := ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & tops
		if special != 0 {
			return n + bits.TrailingZeros64(special)/8, seen&tops != 0
		}
	}
	for ; n < len(text) && !needsEscape(text[n]); n++ {
		nonASCII = nonASCII || text[n] > '~'
	}
	return n, nonASCII || seen&tops != 0
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// Base64 appends bytes as a string.
func Base64(dst, bytes []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), bytes), '"')
}

// Float appends the shortest number that reads back as the same float of that
// many bits. What JSON has no number for is "NaN", "Infinity" or "-Infinity".
func Float(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
}

// MaxDecimalBytes is the longest number to give [Decimal], whose work grows faster than its input.
const MaxDecimalBytes = 16 << 10

// Decimal appends unscaled × 10^-scale, where unscaled is big-endian two's complement, as Java writes it.
func Decimal(dst, unscaled []byte, scale int64) []byte {
	number := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		number.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))), number)
		dst = append(dst, '-')
	}
	digits := number.String()
	const maxPlaces = 1000
	switch {
	case scale == 0:
		return append(dst, digits...)
	case scale < 0 || scale > maxPlaces:
		return strconv.AppendInt(append(append(dst, digits...), 'e'), -scale, 10)
	}
	digits = strings.Repeat("0", max(0, int(scale)+1-len(digits))) + digits
	point := len(digits) - int(scale)
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}
