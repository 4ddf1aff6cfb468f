package model

import "testing"

// The expected values are those of the Python packages xxhash and jump-consistent-hash.
func TestAGroupsPartitionOnRedpanda(t *testing.T) {
	for _, c := range []struct {
		group      string
		hash       uint64
		of16, of50 int32
	}{
		{"", 0xef46db3751d8e999, 7, 40},
		{"a", 0xd24ec4f1a98c6e5b, 8, 17},
		{"four", 0xad2c745d4ce45169, 11, 21},
		{"billing", 0xbe0963de826e1211, 0, 0},
		{"payments", 0x65839f69392c29b8, 3, 28},
		{"orders-service", 0x1aa10561b542745a, 11, 11},
		{"订单", 0x421b0b82024a8551, 3, 16},
		{"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", 0xe2df261fc2ec30eb, 15, 40},
		{"connect-a-sink-connector-with-a-long-name-of-more-than-sixty-four-bytes", 0xb41aa05b6844cd55, 10, 49},
	} {
		hash, of16, of50 := xxh64([]byte(c.group)), PlacementRedpanda.Partition(c.group, 16), PlacementRedpanda.Partition(c.group, 50)
		if hash != c.hash || of16 != c.of16 || of50 != c.of50 {
			t.Errorf("got %#x, %d and %d, want %+v", hash, of16, of50, c)
		}
	}
}
