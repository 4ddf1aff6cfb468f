// Command kadmlag is a peer in the benchmark: it asks franz-go's kadm for every group's lag, and prints the number of rows.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	groups, err := admin.Lag(context.Background())
	if err == nil {
		err = groups.Error()
	}
	if err != nil {
		log.Fatal(err)
	}
	rows := 0
	for _, group := range groups {
		for _, partitions := range group.Lag {
			rows += len(partitions)
		}
	}
	fmt.Println(rows)
}
