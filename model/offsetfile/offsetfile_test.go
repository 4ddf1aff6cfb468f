package offsetfile

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lagtop/model"
)

const cleanFile = "orders,0,1234\norders,1,7\n"

func reformat(rows []Row) string {
	commits := model.Commits{}
	for _, row := range rows {
		commits[row.TopicPartition] = model.Commit{Offset: row.Offset}
	}
	return Format(commits)
}

func savedFiles() map[string]string {
	return map[string]string{
		"Kafka's three columns":  cleanFile,
		"Kafka's four columns":   "other,orders,0,9\nbilling,orders,1,7\n\"a,b\",orders,0,1\nbilling,orders,0,1234\n\n",
		"CRLF and no last break": "orders,0,1234\r\norders,1,7",
		"CR":                     "orders,0,1234\rorders,1,7\r",
		"semicolons":             "orders;0;1 234\n;;\norders;1;7,00\n",
		"tabs":                   "orders\t0\t1,234\t\norders\t1\t7\t\n",
		"quotes and padding":     `"orders", "0", "1,234"` + "\n orders , 1 , 7.0 \n",
		"a title and a header":   "Offsets before the release\n\nOffset,Topic,Partition,Remark\n1234,orders,0,stuck\n7,orders,1\n",
		"a title and no header":  "Offsets before the release,,\n,,\n" + cleanFile,
		"rpk's, with a title":    "Saved before the release\norders 0\t1234\n\norders  1 7 \n",
		"Kafka's table, pasted": "ops@bastion:~$ kafka-consumer-groups.sh --describe --verbose --all-groups\n\n" +
			"GROUP    TOPIC  PARTITION LEADER-EPOCH CURRENT-OFFSET LAG CLIENT-ID\nbilling  orders 0 - 1234 5 my app\n" +
			"billing  -      -         -            -              -   idle\nbilling  orders 1 3 7    5 app\n\n" +
			"GROUP     TOPIC  PARTITION CURRENT-OFFSET LAG\nbilling 2 orders 0         9              1\nops@bastion:~$ ",
		"a margin":              ",orders,0,1234\n,orders,1,7\n",
		"comments and a repeat": "sep=,\n# saved at night\n" + cleanFile + "orders,1,7\n",
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range savedFiles() {
		if rows, err := billing(text); err != nil || reformat(rows) != cleanFile {
			t.Errorf("%s: got %v, %v", name, rows, err)
		}
	}
}

func TestABadRowNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "no rows",
		"other,orders,0,1\n":              `no row is for group "billing"; the first is for "other"`,
		cleanFile + "\norders,1,8\n":      "line 4: orders/1 is set to 8, but line 2 sets it to 7",
		cleanFile + "orders,2\n":          `line 3: "orders,2" is not a row of topic,partition,offset`,
		"orders,2\n" + cleanFile:          "line 1:",
		"orders 2 5\n" + cleanFile:        "line 1:",
		"orders,2,x\n" + cleanFile:        `line 1: the offset "x"`,
		cleanFile + "orders,2,-1\n":       `line 3: the offset "-1"`,
		cleanFile + "orders,2,1,234\n":    "line 3:",
		"orders,2,1,234\n" + cleanFile:    "line 2:",
		cleanFile + "orders,2,1.23E+11\n": "line 3: the offset \"1.23E+11\" was rounded by a spreadsheet",
		"orders;2;1.000\n":                `line 1: the offset "1.000" has a point`,
		cleanFile + ",2,5\n":              "line 3: the topic is missing",
		"orders,2147483648,1\n":           "line 1: the partition",
		cleanFile + "\"orders,2,5\n":      "line 3:",
		cleanFile + "my orders,2,5\n":     `line 3: "my orders" is not the name of a topic`,
		`{"orders":{"0":1,"0":2}}`:        "orders/0 is set to 2, but another entry sets it to 1",
		`{"orders":{"0":-3}}`:             `orders/0: the offset "-3"`,
		`{"name":"billing"}`:              "shape that is not known; lagtop reads CSV",
		"Dear all,\nsay \"no\", or don't": "lagtop reads CSV",
		`{"offsets":[{"partition":{"kafka_topic":"a","kafka_partition":0},"offset":null}]}`: `a/0: the offset ""`,
		"billing,orders,0,1\n,orders,1,2\n":                                                 "line 2: the group is missing",
		"topic,partition,offset,offset\na,0,1":                                              "line 1: the header has two columns for the offset",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := billing(text)
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func FuzzParseFile(f *testing.F) {
	for _, text := range savedFiles() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := billing(text)
		if err != nil {
			return
		}
		for i, row := range rows {
			if row.Offset < Earliest || row.Partition < 0 || i > 0 && rows[i-1].Compare(row.TopicPartition) >= 0 {
				t.Fatalf("got %v", rows)
			}
		}
		if slices.ContainsFunc(rows, func(row Row) bool { return row.Offset < 0 }) {
			return
		}
		if again, err := billing(reformat(rows)); err != nil || reformat(again) != reformat(rows) {
			t.Fatalf("%v was written, and read back as %v, %v", rows, again, err)
		}
	})
}

func billing(text string) ([]Row, error) {
	file, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return file.Of("billing")
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOtherToolsFiles(t *testing.T) {
	const four = "orders,0,17\norders,1,42\norders,2,63\nrefunds,0,5\n"
	for name, want := range map[string]struct{ format, rows string }{
		"rpk-spaces.txt": {"rpk's file", four}, "rpk-tabs.txt": {"rpk's file", four},
		"connect-sink.json": {"Kafka Connect's JSON", four}, "spark-checkpoint": {"Spark's checkpoint", four},
		"kafka-utils.json": {"kafka-utils' JSON", four}, "kafkactl.json": {"kafkactl's JSON", four},
		"lagtop-describe.csv": {"the CSV of lagtop describe", four}, "lagtop-describe.json": {"the JSON of lagtop describe", four},
		"kafka-describe.txt":          {"the table of kafka-consumer-groups.sh", four},
		"spark-starting-offsets.json": {"Spark's offsets", "orders,0,17\norders,1,-1\norders,2,-2\nrefunds,0,5\n"},
	} {
		file, err := Parse(sample(t, name))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if rows, err := file.Of("billing"); file.Format != want.format || reformat(rows) != want.rows {
			t.Errorf("%s is read as %s: %v, %v", name, file.Format, rows, err)
		}
		if _, err := file.Of("other"); (err != nil) != strings.Contains(sample(t, name), "billing") {
			t.Errorf("%s for another group: %v", name, err)
		}
	}
	if _, err := Parse(sample(t, "connect-source.json")); !strings.Contains(fmt.Sprint(err), "source connector") {
		t.Errorf("a source connector's offsets: %v", err)
	}
}

func TestAFileCutWithinAnOffsetIsRefused(t *testing.T) {
	for _, name := range []string{"connect-sink.json", "spark-checkpoint", "kafka-utils.json", "kafkactl.json", "lagtop-describe.csv", "lagtop-describe.json", "kafka-describe.txt"} {
		text := sample(t, name)
		for _, offset := range []string{"42", "63"} {
			for end := range len(text) {
				if !strings.HasPrefix(text[end:], offset) || name == "lagtop-describe.csv" && text[end-1] != ',' || name == "kafka-describe.txt" && text[end-1] != ' ' {
					continue
				}
				if rows, err := billing(text[:end+1]); err == nil {
					t.Errorf("%s cut at %d gives %v", name, end, rows)
				}
			}
		}
	}
}

func TestAnyGroupsNameSurvivesAnExport(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("a1 ,;|\t\n\"'=-#{é")), 1, 5, -1).Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(name, 1, 3, rapid.ID).Draw(t, "names")
		groups := map[string]model.Commits{}
		for i, name := range names {
			groups[name] = model.Commits{{Topic: "orders"}: {Offset: int64(i)}}
		}
		text := FormatGroups(groups)
		file, err := Parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		for i, name := range names {
			if rows, err := file.Of(name); err != nil || len(rows) != 1 || rows[0].Offset != int64(i) || strings.ContainsAny(text[:1], "=-") {
				t.Fatalf("%q has for %q: %v, %v", text, name, rows, err)
			}
		}
	})
}
