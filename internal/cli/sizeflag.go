package cli

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// sizeFlag is a number of bytes, written like 500MB or 1.5G. Every unit is a power of 1024, as in journald's settings.
type sizeFlag int64

const sizeUnits = "KMGT"

var sizePattern = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([KMGT])(?:I?B)?$`)

func (s *sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string {
	size, unit := float64(*s)/1024, 0
	for ; size >= 1024 && unit < len(sizeUnits)-1; unit++ {
		size /= 1024
	}
	return strconv.FormatFloat(size, 'f', -1, 64) + sizeUnits[unit:unit+1] + "B"
}

func (s *sizeFlag) Set(text string) error {
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return errors.New("write a size like 500MB or 2GB")
	}
	number, _ := strconv.ParseFloat(match[1], 64) // which the pattern has checked
	unit := int64(1024) << (10 * strings.Index(sizeUnits, match[2]))
	*s = sizeFlag(number * float64(unit))
	if *s == 0 {
		return errors.New("it must be above zero")
	}
	return nil
}
