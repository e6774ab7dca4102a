# One set of flags everywhere, or Go builds its cache twice.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -buildvcs=false -trimpath

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
MYPY ?= python3 -m mypy
SHARED ?= ../shared
CONFIG ?= examples/run.yaml

.PHONY: bench-intake soak bench-threads pages check-pages bench-evidence bench-devices bench-console drill-cluster bench-cluster bench-brokers bench-topology fuzz build run demo test integration conformance lint drill bench bench-actions bench-collector bench-probes cross generate check-generated clean

# bin/otelcol-reflex, the collector, and bin/reflex, its companion tool.
build:
	go build -o bin/ ./cmd/otelcol-reflex ./cmd/reflex

include packaging/package.mk

# Watches this machine, and follows the files in LOG with the rules in RULES, until Ctrl-C.
run: build
	$(if $(LOG),REFLEX_LOG='$(LOG)') $(if $(RULES),REFLEX_RULES='$(RULES)') bin/otelcol-reflex --config '$(CONFIG)'

# Runs the collector on a sample log, then a server and two agents, and ends.
demo: build
	@go run ./examples/demo

test:
	go test ./...

# Needs the servers that .ci/run installs; the tests start their own instances.
integration: build
	go test -tags integration -count 1 -timeout 25m -run '^TestIntegration' $$(git grep -l '^func TestIntegration' -- '*.go' | xargs -n 1 dirname | sort -u | sed 's|^|./|')

CORE_CASES := $(foreach name,expressions filters windows patterns derived-streams output,$(SHARED)/conformance/$(name).jsonl.gz)

# Compares `reflex replay` with Esper's recorded answers: 95% of each file, and 99% of the core files and of all.
conformance: build
ifeq ($(wildcard $(SHARED)/conformance/check.py),)
	@echo "conformance: skipped, since $(SHARED)/conformance is not here"
else
	@status=0; for file in $(SHARED)/conformance/*.jsonl.gz; do \
		report=$$(python3 $(SHARED)/conformance/check.py bin/reflex "$$file" --at-least 95) || { echo "under 95%: $$report"; status=1; }; \
	done; python3 $(SHARED)/conformance/check.py bin/reflex $(CORE_CASES) --at-least 99 && \
		python3 $(SHARED)/conformance/check.py bin/reflex --at-least 99 && exit $$status
endif

lint:
	$(GOLANGCI_LINT) run ./...
	git ls-files -z '*.py' | xargs -0 -r $(MYPY) --strict

# Fuzzes the rules' compiler, the framers, the decoders and the cluster's log, for about twenty minutes.
fuzz:
	go test ./epl -run '^$$' -fuzz '^FuzzCompile$$' -fuzztime 5m
	go test ./epl -run '^$$' -fuzz '^FuzzCompileWords$$' -fuzztime 5m
	go test ./internal/framing -run '^$$' -fuzz '^FuzzCutter$$' -fuzztime 1m
	for decoder in NMEA Modbus Binary JSON CSV XML Avro; do go test ./internal/decoders -run '^$$' -fuzz "^Fuzz$$decoder$$" -fuzztime 1m || exit 1; done
	go test ./internal/decoders/modbus -run '^$$' -fuzz '^FuzzPoll$$' -fuzztime 1m
	go test ./internal/cluster -run '^$$' -fuzz '^FuzzEntries$$' -fuzztime 1m

# Runs the workloads in Reflex and in Esper. Needs Java and Maven.
bench: build
	python3 bench/compare.py --reflex bin/reflex $(WORKLOADS)

bench-intake: build
	go test -tags integration -run '^$$' -bench 'Intake|Library' -benchtime 1x ./test/speed

bench-threads: build
	python3 bench/threads.py --reflex bin/reflex

# Runs every component for DURATION, and fails if memory, goroutines or open files grow. Needs what `make integration` needs.
soak: build
	go test -tags integration -count 1 -timeout 0 -v -run '^TestSoak$$' ./test/soak -soak $(or $(DURATION),30m)

# The other figures of docs/performance.md come from the bench-* targets. Most need what `make integration` needs.
bench-actions:
	go test -tags integration -p 1 -run '^$$' -bench . -benchtime 1x -count 3 ./exporter/...

bench-collector:
	go test -tags integration -timeout 30m -run '^$$' -bench 'CPUPerRecord|MillionWaiting' -benchtime 1x ./test/collector

# Kills a collector 100 times under load, and compares its matches with an undisturbed one's.
drill:
	go test -tags integration -count 1 -timeout 20m -v -run '^TestDrill$$' ./test/collector

# Kills, freezes and adds members of a cluster, and restarts its Kafka, under load. Needs a JDK and Maven.
drill-cluster:
	@out=$$(mktemp); go test -tags integration -count 1 -timeout 30m -v -run '^TestClusterDrill$$' ./test/collector >"$$out" 2>&1; status=$$?; \
		grep -v '^missing ' "$$out"; grep '^missing ' "$$out"; rm "$$out"; exit $$status

bench-cluster:
	go test -tags integration -timeout 30m -run '^$$' -bench Cluster -benchtime 1x ./test/collector

bench-probes:
	go test -tags integration -p 1 -run '^$$' -bench Idle -benchtime 1x ./test/probes
	go test -p 1 -run '^$$' -bench . ./receiver/hostprobe ./internal/fleet

bench-brokers:
	go test -tags integration -run '^$$' -bench . -benchtime 1x ./test/brokers

bench-devices:
	go test -tags integration -run '^$$' -bench . -benchtime 1x ./test/devices

bench-console:
	go test -tags integration -run '^$$' -bench . -benchtime 1x ./test/console

bench-evidence:
	go test -tags integration -run '^$$' -bench Evidence -benchtime 1x ./test/collector
	go test -run '^$$' -bench . ./internal/evidence

bench-topology:
	go test -tags integration -run '^$$' -bench . -benchtime 5x ./receiver/rabbitmqtopology

# Compiles and vets everything for Windows and macOS.
cross:
	for platform in windows/amd64 darwin/arm64; do export GOOS=$${platform%/*} GOARCH=$${platform#*/}; go build ./... && go vet ./... || exit 1; done

generate:
	go tool builder --config builder-config.yaml --skip-get-modules --skip-compilation
	gofmt -w cmd/otelcol-reflex
	go generate ./...

# Fails if generating would change a checkout that is otherwise clean.
check-generated: generate
	@changed=$$(git status --porcelain); test -z "$$changed" || { echo "run make generate, and commit:"; echo "$$changed"; exit 1; }

# Rebuilds the console's pages, whose bundle is committed. Needs Node.js.
pages:
	cd extension/console/web && npm ci --no-audit --no-fund && npm run build

# Checks the pages' types and style, and that their bundle is current.
check-pages: pages
	cd extension/console/web && npm run check
	@changed=$$(git status --porcelain extension/console/web); test -z "$$changed" || { echo "run make pages, and commit:"; echo "$$changed"; exit 1; }

clean:
	rm -rf bin dist
