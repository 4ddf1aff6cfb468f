GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
BENCH ?= .
KAFKA_PACKAGES = $(sort $(dir $(shell grep -rl --include '*_test.go' '^//go:build kafka' .)))

# Every target but test-race builds alike, so that they share one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

.PHONY: build test test-race simulate test-kafka bench lint docs picture release

# One static binary, ./lagtop.
build:
	go build -o lagtop .

# Needs only Go: the cluster is embedded. Many tests mostly wait, hence -parallel.
test:
	go test -parallel 8 ./...

# The tests beside the code under the race detector. RACE=./... adds those of the binary. Needs a C compiler.
RACE ?= ./kafka/... ./tui/... $(shell go list ./internal/... | grep -v /testkit/)
test-race:
	CGO_ENABLED=1 go test -race -parallel 4 -timeout 30m $(RACE)

# The whole simulation of healthy and faulty groups, of which test runs a tenth.
simulate:
	go test ./internal/testkit/simulation -v -whole

# The built binary against Apache Kafka. Needs Java 17 and Maven; see docs/dev/development.md.
test-kafka:
	go test -tags kafka -count 1 -p 1 -parallel 6 -timeout 40m $(TESTFLAGS) $(KAFKA_PACKAGES)

# Against Apache Kafka and its own tool, on an idle machine.
bench:
	go test -tags kafka -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h ./e2e $(BENCHFLAGS)
	go test -run '^$$' -bench '$(BENCH)' ./tui ./internal/monitor ./internal/recording

# The references of keys and of commands.
docs:
	go test ./tui/action ./internal/tools/manual -update

# The README's picture, taken of the demo. Needs only Go.
picture:
	go run ./internal/tools/picture docs/images/demo.svg

lint:
	go vet -tags kafka ./...
	$(GOLANGCI_LINT) run ./...

# Archives, deb and rpm packages and checksums, in dist/.
release:
	packaging/release
