package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"lagtop/model"
	"lagtop/model/format"
)

// durationFlag takes "15m", "2d" and "PT15M" alike, and nothing negative.
type durationFlag time.Duration

func addDurationFlag(cmd *cobra.Command, name string, fallback time.Duration, usage string) *time.Duration {
	cmd.Flags().Var((*durationFlag)(&fallback), name, usage)
	return &fallback
}

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return format.Exact(time.Duration(*d))
}

func (d *durationFlag) Set(text string) error {
	if text == "0" { // which needs no unit
		text = "0s"
	}
	duration, err := format.ParseDuration(text)
	*d = durationFlag(duration)
	return err
}

// selectionsFlag collects every --topic.
type selectionsFlag []model.Selection

func (s *selectionsFlag) Type() string   { return "topic[:0,1]" }
func (s *selectionsFlag) String() string { return "" }

func (s *selectionsFlag) Set(text string) error {
	selection, err := model.ParseSelection(text)
	*s = append(*s, selection)
	return err
}

func (a *app) addTopicFlag(cmd *cobra.Command, topics *[]model.Selection, usage string) {
	cmd.Flags().Var((*selectionsFlag)(topics), "topic", usage)
	completeFlag(cmd, "topic", a.completeTopics)
}

// decimalFlag is a whole number in which, as in Kafka's tool, a leading zero does not mean octal.
type decimalFlag int64

func (d *decimalFlag) Type() string   { return "number" }
func (d *decimalFlag) String() string { return strconv.FormatInt(int64(*d), 10) }

func (d *decimalFlag) Set(text string) error {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return errors.New("write a whole number in plain digits")
	}
	*d = decimalFlag(number)
	return nil
}
