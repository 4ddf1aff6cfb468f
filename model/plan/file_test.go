package plan

import (
	"fmt"
	"testing"

	"lagtop/model"
)

const cleanFile = "orders,0,1234\norders,1,7\n"

func reformat(rows []FileRow) string {
	commits := model.Commits{}
	for _, row := range rows {
		commits[row.TopicPartition] = model.Commit{Offset: row.Offset}
	}
	return FormatFile(commits)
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
		"a margin":               ",orders,0,1234\n,orders,1,7\n",
		"comments and a repeat":  "sep=,\n# saved at night\n" + cleanFile + "orders,1,7\n",
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range savedFiles() {
		if rows, _, err := ParseFile(text, "billing"); err != nil || reformat(rows) != cleanFile {
			t.Errorf("%s: got %v, %v", name, rows, err)
		}
	}
}

func TestABadRowNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no rows",
		"other,orders,0,1\n":                   `no row is for group "billing"; the first is for "other"`,
		cleanFile + "\norders,1,8\n":           "line 4: orders/1 is set to 8, but line 2 sets it to 7",
		cleanFile + "orders,2\n":               `line 3: "orders,2" is not a row of topic,partition,offset`,
		"orders,2\n" + cleanFile:               "line 1:",
		"orders 2 5\n" + cleanFile:             "line 1:",
		"orders,2,x\n" + cleanFile:             `line 1: the offset "x"`,
		cleanFile + "orders,2,-1\n":            `line 3: the offset "-1"`,
		cleanFile + "orders,2,1,234\n":         "line 3:",
		"orders,2,1,234\n" + cleanFile:         "line 2:",
		cleanFile + "orders,2,1.23E+11\n":      "line 3: the offset \"1.23E+11\" was rounded by a spreadsheet",
		"orders;2;1.000\n":                     `line 1: the offset "1.000" has a point`,
		cleanFile + ",2,5\n":                   "line 3: the topic is missing",
		"orders,2147483648,1\n":                "line 1: the partition",
		cleanFile + "\"orders,2,5\n":           "line 3:",
		cleanFile + "my orders,2,5\n":          `line 3: "my orders" is not the name of a topic`,
		"billing,orders,0,1\n,orders,1,2\n":    "line 2: the group is missing",
		"topic,partition,offset,offset\na,0,1": "line 1: the header has two columns for the offset",
	} {
		t.Run(want, func(t *testing.T) {
			_, _, err := ParseFile(text, "billing")
			wantIn(t, fmt.Sprint(err), want)
		})
	}
}

func FuzzParseFile(f *testing.F) {
	for _, text := range savedFiles() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, _, err := ParseFile(text, "billing")
		if err != nil {
			return
		}
		for i, row := range rows {
			if row.Offset < 0 || row.Partition < 0 || i > 0 && rows[i-1].Compare(row.TopicPartition) >= 0 {
				t.Fatalf("got %v", rows)
			}
		}
		if again, _, err := ParseFile(reformat(rows), "billing"); err != nil || reformat(again) != reformat(rows) {
			t.Fatalf("%v was written, and read back as %v, %v", rows, again, err)
		}
	})
}
