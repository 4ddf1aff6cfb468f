package recording

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"time"

	"lagtop/model/format"
)

// File is an open recording, with at least one refresh. It is one file, or several that follow each other.
type File struct {
	// Header is that of the last file.
	Header
	// Flaws are sentences about what cannot be played.
	Flaws []string

	parts  []part
	blocks []block
	// memoryLimit is the memory that one refresh may take.
	memoryLimit int
}

// part is one file on the disk.
type part struct {
	Header
	data   io.ReaderAt
	closer io.Closer
	// first is the index of its first refresh.
	first int
}

// Open checks a recording from end to end, and keeps where its refreshes are. The caller must close it.
func Open(path string) (*File, error) {
	f := &File{memoryLimit: maxMemoryBytes}
	x, err := f.openPart(path)
	if err != nil {
		return nil, err
	}
	if x.cutShort {
		f.Flaws = append(f.Flaws, fmt.Sprintf("%s is cut short; its last whole refresh is of %s", path, f.timeText(f.Len()-1)))
	}
	return f, nil
}

// OpenAll opens files, the oldest first, as one recording. It fails only if none can be played.
// That one is cut short is no flaw here, since the last may still be growing.
func OpenAll(paths []string) (*File, error) {
	f := &File{memoryLimit: maxMemoryBytes}
	failure := errors.New("there are no recordings")
	for _, path := range paths {
		if _, err := f.openPart(path); err != nil {
			if failure = err; !errors.Is(err, errNoRefresh) && !errors.Is(err, os.ErrNotExist) {
				f.Flaws = append(f.Flaws, err.Error())
			}
		}
	}
	if f.Len() == 0 {
		return nil, failure
	}
	return f, nil
}

func (f *File) openPart(path string) (*index, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err == nil {
		info, err = file.Stat()
	}
	if err != nil {
		return nil, err
	}
	x, err := f.addPart(path, io.NewSectionReader(file, 0, info.Size()), file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return x, nil
}

var errNoRefresh = errors.New("the recording is cut short, before its first whole refresh")

// usualInterval stands in for that of a damaged header.
const usualInterval = 2 * time.Second

func (f *File) addPart(path string, data *io.SectionReader, closer io.Closer) (*index, error) {
	x, err := readIndex(data)
	switch {
	case err != nil:
		return nil, err
	case len(x.refreshes) == 0 && len(x.damagedAt) > 0:
		return nil, fmt.Errorf("the recording is damaged at byte %d, and has no whole refresh", x.damagedAt[0])
	case len(x.refreshes) == 0:
		return nil, errNoRefresh
	}
	p := part{data: data, closer: closer, first: f.Len()}
	switch {
	case x.header != nil:
		if err := f.decode(&p, *x.header, func(c *coder) { c.header(&p.Header) }); err != nil {
			return nil, err
		}
	case len(f.parts) > 0:
		p.Header = f.Header
		p.Midway = true
	default:
		p.Header = Header{Cluster: filepath.Base(path), Interval: usualInterval, Midway: true}
	}
	if p.Midway && !f.leadsTo(x.refreshes[0], p.Interval) {
		x.refreshes[0].afterGap = true
	}
	f.Header, f.parts, f.blocks = p.Header, append(f.parts, p), append(f.blocks, x.refreshes...)
	f.noteDamage(path, x)
	return x, nil
}

// leadsTo reports whether b can be the refresh after the last.
func (f *File) leadsTo(b block, interval time.Duration) bool {
	return f.Len() > 0 && time.Unix(0, b.nanos).Sub(f.Time(f.Len()-1)) < 2*interval
}

// maxDamageNotes bounds what is said of one file.
const maxDamageNotes = 3

// noteDamage describes the damage in the last part.
func (f *File) noteDamage(path string, x *index) {
	first := f.Len() - len(x.refreshes)
	for n, offset := range x.damagedAt {
		if n == maxDamageNotes {
			f.Flaws = append(f.Flaws, fmt.Sprintf("%s is damaged in %s", path, format.Count(len(x.damagedAt)-n, "more place")))
			return
		}
		next := first + sort.Search(len(x.refreshes), func(i int) bool { return x.refreshes[i].offset > offset })
		var loss string
		switch {
		case next == f.Len():
			loss = "its last whole refresh is of " + f.timeText(next-1)
		case next > first:
			loss = fmt.Sprintf("the refreshes between %s and %s are lost", f.timeText(next-1), f.timeText(next))
		case x.header == nil:
			loss = "the limits that were set are lost, and it plays from " + f.timeText(next)
		default:
			loss = "it plays from " + f.timeText(next)
		}
		f.Flaws = append(f.Flaws, fmt.Sprintf("%s is damaged at byte %d; %s", path, offset, loss))
	}
}

func (f *File) timeText(index int) string {
	return format.Time(f.Time(index).Truncate(time.Second), time.UTC)
}

// Close releases the files.
func (f *File) Close() (err error) {
	for i := range f.parts {
		err = errors.Join(err, f.parts[i].closer.Close())
	}
	return err
}

// Len is the number of refreshes.
func (f *File) Len() int { return len(f.blocks) }

// Time is when a refresh began.
func (f *File) Time(index int) time.Time { return time.Unix(0, f.blocks[index].nanos) }

// HeaderAt is the header of the file that holds a refresh.
func (f *File) HeaderAt(index int) Header { return f.partOf(index).Header }

// BeginsRun reports whether a refresh is the first that a monitor saw, as after a restart.
func (f *File) BeginsRun(index int) bool {
	p := f.partOf(index)
	return p.first == index && !p.Midway
}

// WholeAt returns the latest whole snapshot at or before a refresh, and its size in bytes.
func (f *File) WholeAt(index int) (whole, size int) {
	for f.blocks[index].kind != kindWhole {
		index--
	}
	return index, int(f.blocks[index].length)
}

func (f *File) partOf(index int) *part {
	return &f.parts[sort.Search(len(f.parts), func(i int) bool { return f.parts[i].first > index })-1]
}

func (f *File) decode(p *part, b block, describe func(*coder)) error {
	return decode(io.NewSectionReader(p.data, b.offset, int64(b.length)), f.memoryLimit, describe)
}
