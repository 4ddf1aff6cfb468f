package recording

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
)

func snapshotRefresh(s *model.Snapshot) Refresh { return Refresh{Time: s.Time, Snapshot: s} }

func encode(t testing.TB, header Header, refreshes []Refresh) []byte {
	t.Helper()
	var e encoder
	data, err := e.preamble(header)
	for _, refresh := range refreshes {
		block, blockErr := e.refresh(refresh)
		data, err = append(data, block...), errors.Join(err, blockErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(data []byte) (*File, error) {
	f := &File{memoryLimit: 4 << 20}
	x, err := f.addPart("x.rec", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil)
	if err == nil && x.cutShort {
		f.Flaws = append(f.Flaws, "cut short")
	}
	return f, err
}

func mustOpen(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func readAll(t testing.TB, f *File) (refreshes []Refresh) {
	t.Helper()
	for reader := f.NewReader(); ; {
		refresh, err := reader.decodeNext()
		if errors.Is(err, io.EOF) {
			return refreshes
		} else if err != nil {
			t.Fatal(err)
		}
		refreshes = append(refreshes, refresh)
	}
}

func shortStory() []Refresh {
	c := newCluster(3, 2)
	first, second := c.next(), c.next()
	return []Refresh{first, {Time: first.Time.Add(time.Second), Err: errors.New("connection refused")}, second, c.next()}
}

func TestAFileCutOrDamagedAnywhereOpensUpToThere(t *testing.T) {
	story := shortStory()
	var ends []int
	for n := range story {
		ends = append(ends, len(encode(t, Header{}, story[:n+1])))
	}
	data := encode(t, Header{}, story)
	for at := range data {
		whole, between := slices.BinarySearch(ends, at)
		if between {
			whole++
		}
		damaged := bytes.Clone(data)
		damaged[at] ^= 0x40
		for name, spoilt := range map[string][]byte{"cut": data[:at], "damaged": damaged} {
			f, err := open(spoilt)
			switch {
			case name == "damaged" && at >= len(signature)+2 && at < len(encode(t, Header{}, nil)):
				if err != nil || len(readAll(t, f)) != len(story) || !strings.Contains(f.Flaws[0], "limits that were set are lost") {
					t.Fatalf("the header damaged at %d: got %v and %q", at, err, f.Flaws)
				}
			case whole == 0 && err == nil:
				t.Fatalf("%s at %d: it opens with no whole refresh", name, at)
			case whole == 0:
			case err != nil || len(readAll(t, f)) != whole:
				t.Fatalf("%s at %d: %d refreshes and error %v, want %d", name, at, f.Len(), err, whole)
			case (f.Flaws == nil) != (name == "cut" && between):
				t.Fatalf("%s at %d: the flaw is %q", name, at, f.Flaws)
			}
		}
	}
}

func TestADamagedBlockCostsOnlyUpToTheNextWholeSnapshot(t *testing.T) {
	path, c := filepath.Join(t.TempDir(), "x.rec"), newCluster(1, 2)
	w, err := Create(path, Header{})
	var story []Refresh
	var ends []int
	for err == nil && len(story) < 2*wholeEveryRefreshes+10 {
		story = append(story, c.next())
		err = w.Add(story[len(story)-1])
		ends = append(ends, int(w.Bytes))
	}
	data, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	for _, lost := range []struct{ from, to int }{{7, wholeEveryRefreshes}, {wholeEveryRefreshes, 2 * wholeEveryRefreshes}} {
		want := slices.Concat(story[:lost.from], story[lost.to:])
		for at := ends[lost.from-1]; at < ends[lost.from-1]+prefixBytes+3; at += 3 {
			flipped := bytes.Clone(data)
			flipped[at] ^= 1
			for _, spoilt := range [][]byte{flipped, slices.Delete(bytes.Clone(data), at, at+5)} {
				f := mustOpen(t, spoilt)
				got := readAll(t, f)
				sameTimeAndRows := func(a, b Refresh) bool {
					return a.Time.Equal(b.Time) && a.Snapshot.Groups[0].Rows[0].Log == b.Snapshot.Groups[0].Rows[0].Log
				}
				if !slices.EqualFunc(got, want, sameTimeAndRows) || len(f.Flaws) != 1 || !strings.Contains(f.Flaws[0], "are lost") {
					t.Fatalf("damaged at %d: got %d refreshes and %q, want %d", at, len(got), f.Flaws, len(want))
				}
				if resumed := got[lost.from]; !resumed.Snapshot.OffsetLog.Coverage[0].Since.Equal(resumed.Time) {
					t.Fatal("it claims rebalances from the stretch that is lost")
				}
			}
		}
	}
}

// withBody is a recording whose one refresh has these columns.
func withBody(t testing.TB, columns []byte) []byte {
	block := bytes.NewBuffer(make([]byte, prefixBytes))
	deflater, _ := flate.NewWriter(block, flate.BestSpeed)
	_, _ = deflater.Write(columns)
	_ = deflater.Close()
	return append(encode(t, Header{}, nil), fillPrefix(block.Bytes(), kindWhole, time.Unix(0, 0))...)
}

func TestWhatCannotBePlayedSaysWhy(t *testing.T) {
	good := string(encode(t, Header{}, shortStory()))
	for _, c := range []struct{ name, content, want string }{
		{"empty", "", "the file is empty"},
		{"JSON", `{"groups": []}`, "not a lagtop recording"},
		{"no lines", strings.Repeat("\x00", 1<<16), "not a lagtop recording"},
		{"newer", strings.Replace(good, " 2\n", " 3\n", 1), "version 3 and this lagtop knows version 2"},
		{"copied as text", strings.ReplaceAll(good, "\n", "\r\n"), "copied as text"},
		{"only a header", string(encode(t, Header{}, nil)), "cut short, before its first whole refresh"},
		{"a column to come", string(withBody(t, []byte{0xff, 1, 0})), "newer lagtop"},
		{"a billion groups", string(withBody(t, []byte{byte(colGroups), 6, 0, 0x80, 0x80, 0x80, 0x80, 8})), "larger than a recording may hold"},
		{"a bomb", string(withBody(t, make([]byte, maxBlockBytes+1))), "larger than a recording may hold"},
	} {
		path := filepath.Join(t.TempDir(), "x.rec")
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := Open(path)
		if err == nil {
			_, err = f.NewReader().Next()
			f.Close()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAWriterMakesOnlyNewPrivateFiles(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "x.rec"), filepath.Join(dir, "link")
	w, err := Create(path, Header{})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Add(shortStory()[0]), w.Close(), os.Symlink(filepath.Join(dir, "nowhere"), link)); err != nil {
		t.Fatal(err)
	}
	for _, taken := range []string{path, link} {
		if _, err := Create(taken, Header{}); err == nil || !strings.Contains(err.Error(), "never written over") {
			t.Errorf("%s: got %v", taken, err)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || info.Size() != w.Bytes {
		t.Errorf("got %v and %v", info, err)
	}
}

// playAll reads and folds whatever can be read.
func playAll(data []byte) {
	f, err := open(data)
	if err != nil {
		return
	}
	memory, reader := monitor.NewMemory(f.Policy), f.NewReader()
	for refresh, err := reader.Next(); err == nil; refresh, err = reader.Next() {
		if refresh.Err == nil {
			memory.Fold(refresh.Snapshot)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(encode(f, Header{Cluster: "prod"}, shortStory()))
	f.Fuzz(func(_ *testing.T, data []byte) { playAll(data) })
}

// FuzzColumns gets behind the checksum and the compression.
func FuzzColumns(f *testing.F) {
	for _, refresh := range []Refresh{shortStory()[0], snapshotRefresh(scrambled(model.Snapshot{}, rand.New(rand.NewPCG(1, 0)), 1))} {
		block, _ := new(encoder).refresh(refresh)
		columns, _ := io.ReadAll(flate.NewReader(bytes.NewReader(block[prefixBytes:])))
		f.Add(columns)
	}
	f.Fuzz(func(t *testing.T, columns []byte) {
		data := withBody(t, columns)
		again := bytes.Clone(data[len(encode(t, Header{}, nil)):])
		playAll(append(data, fillPrefix(again, kindChanges, time.Unix(2, 0))...))
	})
}
