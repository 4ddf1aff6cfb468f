package stream

import (
	"cmp"
	"errors"
	"runtime"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/model/consumer"
)

// Job is what to do with the records that a session reads. With neither Exec nor Forward, they are printed.
type Job struct {
	Formats *decode.Formats
	// Filter is nil for all records.
	Filter *filter.Filter
	// Until is nil to follow the logs.
	Until *consumer.Start
	// Limit is how many records to take that pass the filter; zero for no limit.
	Limit int64
	// Members is how many sessions to run, at least one.
	Members int
	Console *Console

	// Layout is nil to print JSON.
	Layout *Layout

	// Exec is a shell command to run for each record, with Environment besides the record's variables.
	Exec        string
	Environment []string
	Retries     int
	// Workers is how many commands run at once; zero for one a member.
	Workers int
	// Park is the topic for records on which Exec keeps failing, or empty to stop at one.
	Park string

	// Forward is the topic to copy the records to.
	Forward string
	// Confirm, if set, is asked a question before any record is forwarded. Its error ends the run.
	Confirm func(question string) error
}

// Prepare checks that a session's options suit the job, and sets those that follow from it. It asks the cluster nothing.
func (j *Job) Prepare(options *consume.Options) error {
	switch {
	case j.Members > 1 && options.Settings.InstanceID != "":
		return errors.New("--members cannot share one group.instance.id")
	case j.Until != nil && j.Until.Kind == consumer.AtCommit && options.Group == "":
		return errors.New("--until commit needs --group")
	case j.Forward != "":
		if err := prepareForward(options); err != nil {
			return err
		}
	}
	options.Commit = cmp.Or(options.Commit, consumer.Manual)
	// Commands are slow, and their workers need a partition each.
	options.Bulk = j.Exec == ""
	return nil
}

func prepareForward(options *consume.Options) error {
	switch from := options.From.Kind; {
	case options.Commit != "":
		return errors.New("--forward commits by itself, with each transaction; leave out --commit")
	case from != consumer.AtCommit && from != consumer.AtBeginning:
		return errors.New("--forward goes on from the group's commits; move them with lagtop reset in place of --from")
	case !options.Settings.Fetch.ReadCommitted:
		return errors.New("--forward with read_uncommitted would turn aborted records into real ones")
	case from == consumer.AtBeginning: // which only a partition without a commit can honour
		options.From, options.Settings.Reset = consumer.Start{}, consume.Earliest
	}
	return nil
}

// maxPrinters is as many workers as one output can keep busy.
const maxPrinters = 4

func (j *Job) workerCount() int {
	switch {
	case j.Exec != "":
		return cmp.Or(j.Workers, j.Members)
	case j.Forward != "", j.Limit > 0:
		return 1
	}
	return min(runtime.GOMAXPROCS(0), maxPrinters)
}
