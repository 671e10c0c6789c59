# `make build` and `make test` need only Go. The other targets install what they need
# into KILN_CACHE, outside the checkout.

export KILN_CACHE ?= $(HOME)/.cache/kiln
export CGO_ENABLED = 0
export PYTHONPATH = $(CURDIR)/integration

SF ?= 1
SUITES ?= tpch:1 tpch:10 tpch-zstd tpcds clicks etl
ARGS ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

PEERS = $(KILN_CACHE)/peers/bin
GOLANGCI_VERSION = 2.12.2
GOLANGCI = $(KILN_CACHE)/golangci-lint-$(GOLANGCI_VERSION)

.PHONY: build dist try-dist race fuzz cross-build test generate lint lint-go lint-python peers integration integration-go conformance \
	soak-stream bench bench-stream bench-tpch bench-cache bench-memory bench-scaling bench-spill bench-startup bench-rdd bench-jdbc bench-tpcds bench-cluster bench-connect \
	storage browser kafka iceberg soak-iceberg bench-iceberg soak-pipeline bench-pipeline databases clients soak-connect soak-jdbc soak-server

build:
	go build -o bin/kiln ./cmd/kiln

dist:
	tools/dist $(PLATFORMS)

try-dist: peers
	$(PEERS)/python -m unittest try_dist

# One other system and one other processor: enough to catch code that is not portable. Nothing runs, so nothing is optimized.
cross-build:
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' ./...

test:
	go test ./...

race:
	CGO_ENABLED=1 go test -race -timeout 1h ./...

fuzz:
	tools/fuzz $(or $(ARGS),10m)

generate:
	go generate ./...

lint: lint-go lint-python

lint-go:
	@tools/conda-install $(GOLANGCI) golangci-lint=$(GOLANGCI_VERSION)
	go vet ./...
	$(GOLANGCI)/bin/golangci-lint run ./...

lint-python: peers
	$(PEERS)/ruff check .
	$(PEERS)/ruff format --check .
	$(PEERS)/mypy

peers:
	@tools/install-peers

databases: peers
	@tools/install-databases

iceberg: peers
	@tools/install-iceberg

kafka:
	@tools/install-kafka

storage:
	@tools/install-storage

browser: peers
	@tools/install-browser
	@tools/install-openlineage

clients: peers
	@tools/install-clients

# PySpark against a real `kiln serve`. ARGS="-k interrupt" picks tests.
# No JVM here lives long enough to gain by its optimizing compiler.
integration: build peers iceberg databases clients storage kafka browser integration-go
	JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 $(PEERS)/python -m unittest discover --start-directory integration $(ARGS)

# The examples, built and run from a module outside the checkout.
integration-go:
	go test -tags integration -count=1 -run FromAnotherModule ./examples

# Random queries on Kiln and a real Spark. ARGS="--seed 7 --only 120" repeats one.
soak: build peers $(if $(ARGS),,soak-connect soak-iceberg soak-jdbc soak-pipeline soak-server soak-stream)
	$(PEERS)/python -m soak $(ARGS)

# Many more killed connections and racing writers than `make integration` has time for.
soak-jdbc: build databases
	KILN_ROUNDS=50 $(PEERS)/python -m unittest test_databases -k killed -k one_snapshot

# 100 killed writes, and 100 appends by each of four processes.
soak-iceberg: build peers
	KILN_ROUNDS=100 $(PEERS)/python -m unittest test_iceberg_faults

# Two databases into tables, while three workers are frozen, killed and stopped 30 times.
soak-connect: build databases kafka
	KILN_ROUNDS=30 $(PEERS)/python -m unittest test_connect_tables
	KILN_ROUNDS=30 $(PEERS)/python -m unittest test_connect -k frozen

# 100 series of runs with late input, failures, kills and rollbacks.
soak-pipeline:
	KILN_ROUNDS=100 go test -count=1 -timeout 1h -run AnySeriesOfRuns ./internal/pipeline

# A million records through 50 kills.
soak-stream: build kafka
	KILN_ROUNDS=50 $(PEERS)/python -m unittest test_stream_kills

# 32 clients for five minutes.
soak-server: build peers
	KILN_SECONDS=300 $(PEERS)/python -m unittest test_crowd

conformance: build peers
	$(PEERS)/python integration/conformance.py $(ARGS)

# ARGS="--engines kiln duckdb --queries Q1 Q6" narrows a run; ARGS=--help lists the options.
bench: build peers
	$(PEERS)/python bench/query_speed.py $(SUITES) $(ARGS)

bench-tpch bench-tpcds: bench-%: build peers
	$(PEERS)/python bench/query_speed.py $*:$(SF) $(ARGS)

bench-scaling: build peers
	$(PEERS)/python bench/scaling.py $(ARGS)

bench-cache: build peers
	$(PEERS)/python bench/cached_lineitem.py --scale $(SF) $(ARGS)

bench-iceberg: build iceberg
	$(PEERS)/python bench/iceberg_speed.py --scale $(SF) $(ARGS)

# ARGS="--clicks 1000000 --without-spark" is a quick run.
bench-pipeline: build iceberg
	go build -o bin/shop-generate ./examples/shop/generate
	$(PEERS)/python bench/pipeline_speed.py $(ARGS)

# ARGS="--records 400000 --without-spark" is a quick run.
bench-stream: build kafka iceberg
	$(PEERS)/python bench/stream_speed.py $(ARGS)

bench-memory: build peers
	$(PEERS)/python bench/tpch_memory.py $(ARGS)

# ARGS="--scale 1 --limit 50m" is a quick run.
bench-spill: build peers
	$(PEERS)/python bench/spill_speed.py $(ARGS)

bench-startup: build peers
	$(PEERS)/python bench/startup.py $(ARGS)

# ARGS="--mebibytes 128 --against handwritten" is a quick run without Spark.
bench-rdd: peers
	go build -o bin/bench-rdd ./bench/rdd
	$(PEERS)/python bench/rdd_speed.py $(ARGS)

# ARGS="--rows 500000 --against connectorx" is a quick run without Spark.
bench-jdbc: build databases
	$(PEERS)/python bench/jdbc_speed.py $(ARGS)

# ARGS=--against is a quick run without Spark.
bench-python: build peers
	$(PEERS)/python bench/python_speed.py $(ARGS)

# ARGS="--lines 100000 --rows 0 --against" is a quick run without Kafka Connect and PostgreSQL.
bench-connect: build kafka databases
	$(PEERS)/python bench/connect_speed.py $(ARGS)

# ARGS="--rows 10000 --runs 1" is a quick run.
bench-cluster: peers
	go build -o bin/bench-cluster ./bench/cluster
	$(PEERS)/python bench/cluster_speed.py $(ARGS)
