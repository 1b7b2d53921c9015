# CLAUDE_VERSIONS="latest" make test runs the suite on other releases than those in .claude-versions.
export PATH := $(CURDIR)/.cache/tools/bin:$(PATH)
FUZZTIME ?= 2m

.PHONY: build demo test-fast test lint race fuzz bench docs fixtures test-packaging

build:
	CGO_ENABLED=0 go build -trimpath -tags=nethttpomithttp2 -ldflags='-s -w' -o bin/claude-preflight ./cmd/claude-preflight

demo: build
	@scripts/demo.sh

# Needs no claude, network, root or namespace.
test-fast:
	go test -short ./...

test:
	scripts/test.sh

lint:
	scripts/install-tools.sh golangci-lint shellcheck actionlint
	@unformatted=$$(gofmt -l cmd preflight probe trustfile); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	GOOS=darwin go vet ./...
	golangci-lint run
	shellcheck .ci/run scripts/*.sh
	actionlint

race:
	PREFLIGHT_TEST_RACE=1 scripts/test.sh -race

fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' cmd preflight probe trustfile | while IFS=: read -r file name; do \
		go test -run='^$$' -fuzz="^$${name#func }$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=1s "./$${file%/*}" || exit 1; done

# BASELINE is the path of the shell script to compare with. Without it, those comparisons are left out.
bench:
	go test -run='^$$' -bench='$(or $(ONLY),.)' -benchtime=1x -timeout=60m ./cmd/claude-preflight/bench -baseline='$(abspath $(BASELINE))'

# Rewrites the output in the docs' examples from real runs.
docs:
	go test -count=1 -run=TestDocs$$ ./cmd/claude-preflight/e2e -update

# Records again what each pinned release answers, for the tests that run without claude.
fixtures:
	for version in $$(cat .claude-versions); do \
		claude=$$(scripts/install-claude.sh $$version .cache/claude) && \
		go test -count=1 -run=TestRecordedAnswers ./preflight/internal/ledger -record="$$claude" || exit 1; done

test-packaging:
	scripts/install-tools.sh act goreleaser
	scripts/test-action.sh
	scripts/test-install.sh
	scripts/test-image.sh
