package stream

import (
	"fmt"
	"strings"

	"lagtop/model/format"
)

// Summary counts records. Each that was read is filtered, done or failed.
type Summary struct {
	Filtered, Done, Failed, Committed int64
	// Parked is among the failed, and Undecoded among the done.
	Parked, Undecoded int64
	// FilterErrors counts the records on which the filter gave an error.
	FilterErrors int64
}

// Read counts the records that were dealt with.
func (s Summary) Read() int64 { return s.Filtered + s.Done + s.Failed }

func (s *Summary) add(more Summary) {
	s.Filtered, s.Done, s.Failed = s.Filtered+more.Filtered, s.Done+more.Done, s.Failed+more.Failed
	s.Parked, s.Undecoded, s.FilterErrors = s.Parked+more.Parked, s.Undecoded+more.Undecoded, s.FilterErrors+more.FilterErrors
}

func (s Summary) String() string {
	text := fmt.Sprintf("read %s, filtered %s, done %s, failed %s, committed %s",
		format.Number(s.Read()), format.Number(s.Filtered), format.Number(s.Done), format.Number(s.Failed), format.Number(s.Committed))
	var remarks []string
	for _, remark := range []struct {
		count int64
		text  string
	}{{s.Parked, "%s parked"}, {s.Undecoded, "%s did not decode"}, {s.FilterErrors, "the filter gave an error on %s"}} {
		if remark.count > 0 {
			remarks = append(remarks, fmt.Sprintf(remark.text, format.Number(remark.count)))
		}
	}
	if len(remarks) > 0 {
		text += " (" + strings.Join(remarks, "; ") + ")"
	}
	return text
}
