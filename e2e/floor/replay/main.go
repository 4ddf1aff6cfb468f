// Command replay plays the gob-encoded floor.Script on stdin, as the floor for a new process.
package main

import (
	"encoding/gob"
	"log"
	"os"

	"lagtop/e2e/floor"
)

func main() {
	var script floor.Script
	if err := gob.NewDecoder(os.Stdin).Decode(&script); err != nil {
		log.Fatal(err)
	}
	if err := new(floor.Player).Play(script); err != nil {
		log.Fatal(err)
	}
}
