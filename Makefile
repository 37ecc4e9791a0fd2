# test/servers/install.sh fetches each server and linter the first time it is needed.
tool = $$(test/servers/install.sh $(1))/bin

# Arguments for the demo, the benchmark or the release: make bench ARGS='-rows 100000'
ARGS ?=
FUZZTIME ?= 10s

.PHONY: build release sample bridge test lint lint-go lint-python lint-java lint-shell lint-compose demo bench soak fuzz

build:
	CGO_ENABLED=0 go build -trimpath -o bin/freshet ./cmd/freshet

# The jar is committed, so that building needs no JDK.
bridge:
	go test ./internal/jdbc -run TestTheJarIsItsSource -count=1 -update

# Archives, packages and checksums in dist/, named after the latest tag and the commits since. Nothing is uploaded.
release: export VERSION ?= $(shell git describe --tags --always --match 'v[0-9]*' | sed -E 's/-([0-9]+)-g/+\1.g/; s/^[^v]/v0.0.0+g&/')
release:
	$(call tool,goreleaser)/goreleaser release --snapshot --clean $(ARGS)

# What a release stores, for all later ones to open: make sample RELEASE=v1.2.0
sample:
	$(if $(RELEASE),,$(error name the release, as in RELEASE=v1.2.0))
	FRESHET_SERVERS=mysql-8.4 go test ./test/e2e -count=1 -run TestMakeSample -sample $(RELEASE)
	FRESHET_SERVERS=mysql-8.4 go test ./test/e2e -count=1 -run TestReleasesStillOpen

# A cached result says nothing about today's servers.
test:
	go test -count=1 -timeout 45m ./...

lint: lint-go lint-python lint-java lint-shell lint-compose

lint-go:
	go vet ./...
	$(call tool,golangci-lint)/golangci-lint run --allow-serial-runners

lint-python:
	$(call tool,python-linters)/ruff check
	$(call tool,python-linters)/ruff format --check
	$(call tool,python-linters)/mypy

lint-java:
	$(call tool,checkstyle)/java -cp "$(call tool,checkstyle)/../lib/*" com.puppycrawl.tools.checkstyle.Main -c checkstyle.xml $$(find internal test -name '*.java')

lint-shell:
	find . -name '*.sh' -not -path './.*' -exec $(call tool,shellcheck)/shellcheck .ci/run {} +

lint-compose:
	$(call tool,docker-compose)/docker-compose config --quiet

demo: build
	go run ./test/demo -freshet bin/freshet $(ARGS)

bench: build
	go run ./test/bench -freshet bin/freshet $(ARGS)

soak:
	FRESHET_SOAK=20m go test ./test/e2e -run TestRandomWorkload -timeout 0

# go test fuzzes one target at a time.
fuzz:
	@set -e; for package in $$(go list ./...); do \
		listing=$$(go test -short -list '^Fuzz' $$package); \
		for target in $$(echo "$$listing" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -short -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done
