# Archives and packages. The Makefile includes this file.

NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
VERSION := $(shell sed -n 's/^  version: //p' builder-config.yaml)
# Each costs about 7 CPU-minutes from a cold cache.
PLATFORMS ?= linux/$(shell go env GOHOSTARCH) darwin/arm64 windows/amd64
DIST ?= dist

.PHONY: package test-packages bench-replay

# Writes to DIST an archive for each of PLATFORMS, a .deb and an .rpm for Linux, and their checksums.
package: build
	NFPM='$(NFPM)' packaging/build.sh '$(DIST)' $(VERSION) $(PLATFORMS)

# Runs Reflex as it is installed, and checks the unit, the manifests and the workflow. Needs git, dpkg-deb, rpm and systemd-analyze.
test-packages:
	go test -tags packages -count 1 -timeout 30m ./test/packages
	$(ACTIONLINT)

# Times each format of `reflex replay`, loading many rules, and the events connector.
bench-replay: build
	go test -run '^$$' -bench . -benchtime 1x ./test/speed
