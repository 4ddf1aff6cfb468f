package action

// The actions of recordings.
const (
	SavePast ID = "save-past"

	Play         ID = "play"
	StepOn       ID = "step-on"
	StepBack     ID = "step-back"
	MinuteOn     ID = "minute-on"
	MinuteBack   ID = "minute-back"
	Faster       ID = "faster"
	Slower       ID = "slower"
	GoToTime     ID = "go-to-time"
	NextEvent    ID = "next-event"
	NextFinding  ID = "next-finding"
	PreviousMark ID = "previous-mark"
)

func playerActions() []Action {
	return []Action{
		{Play, []string{"p", " "}, "play", "pause, or play on"},
		{StepOn, []string{"."}, "step", "on by one refresh"},
		{StepBack, []string{","}, "step back", "back by one refresh"},
		{MinuteOn, []string{"]"}, "minute on", "on by a minute"},
		{MinuteBack, []string{"["}, "minute back", "back by a minute"},
		{Faster, []string{"+", "="}, "faster", "play faster"},
		{Slower, []string{"-"}, "slower", "play slower"},
		{GoToTime, []string{"@", "o"}, "go to", "go to a time"},
		{NextEvent, []string{"n"}, "next event", "to the next rebalance or other event"},
		{NextFinding, []string{"f"}, "next finding", "to the next finding"},
		{PreviousMark, []string{"b"}, "previous", "to the event or finding before"},
	}
}
