# Every target sets up what it needs: see scripts/need.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export CGO_ENABLED := 1
export PATH := $(CURDIR)/.tools/bin:$(PATH)

PREFIX ?= $(HOME)/.local
LINT := .tools/bin/golangci-lint
LINT_VERSION := v2.15.0

.PHONY: build run lab notebooks refresh-notebooks test test-processors test-slurm test-docs lint docs libraries images bench install dist clean

build:
	@scripts/need go cc hdf5
	go build -o bin/laseflow ./cmd/laseflow

run: build
	bin/laseflow run zeromode
	bin/laseflow run microring

lab: build
	@scripts/need jupyter
	bin/laseflow notebook notebooks

notebooks: build
	@scripts/need nbconvert python3
	go test -tags jupyter ./internal/kernel
	scripts/notebooks $(NOTEBOOKS)

refresh-notebooks: build
	@scripts/need nbconvert python3
	scripts/notebooks --refresh $(NOTEBOOKS)

test:
	@scripts/need go cc hdf5 python qemu chromium
	go test ./...

# The packages with vector code, on processors that qemu stands in for. ALSO names more, such as ./pkg/gain.
# The Arm processor lacks carry-less multiplication, as a Raspberry Pi 4 does, and so does Haswell at 256 bits.
# Haswell rounds as later processors do, so a few tests are enough to show that it has the instructions.
VECTORISED := ./internal/cpucheck ./internal/vector ./internal/adam ./internal/bitmatrix ./internal/backend ./pkg/lattice ./pkg/emission ./pkg/laser ./pkg/zeromode
test-processors:
ifeq ($(shell uname -sm),Linux x86_64)
	@scripts/need go cc hdf5 python qemu arm64-libc
	go test -timeout 1h -exec 'qemu-x86_64 -cpu Haswell' -run 'Example|Vectors|Product|Steps|Threads' $(VECTORISED)
	GOARCH=arm64 CGO_ENABLED=0 go test -timeout 1h -exec 'qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E GODEBUG=cpu.pmull=off' $(VECTORISED) $(ALSO)
else
	@echo "The tests on other processors are left out: they need Linux on x86-64."
endif

test-docs: build
	@scripts/need python octave
	go test -tags docs -count=1 ./docs

test-slurm:
	@scripts/need go cc hdf5 slurm
	scripts/with-slurm go test ./pkg/cli -count=1 -parallel=8 -run 'Slurm|Executors'

lint: $(LINT)
	@scripts/need go cc hdf5 python mypy ruff
	@unformatted=$$("$$(go env GOROOT)/bin/gofmt" -l $$(git ls-files '*.go')) && test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go vet ./...
	$(LINT) run ./...
	scripts/lint-python

$(LINT):
	@scripts/need go
	GOBIN="$(CURDIR)/.tools/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

docs: build
	bin/laseflow steps --markdown > docs/steps.md

images: build
	scripts/images

libraries:
	@scripts/need go cc hdf5
	go test ./internal/engine/code -run TestTheTableOfLibrariesIsCurrent -update

bench: build
	bench/run $(BENCH)

install: build
	@DESTDIR="$(DESTDIR)" scripts/install "$(PREFIX)"

dist:
	@scripts/need go cc hdf5
	scripts/dist

clean:
	rm -rf bin dist .tools
