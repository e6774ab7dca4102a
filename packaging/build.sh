#!/usr/bin/env bash
# Usage: build.sh DIST VERSION OS/ARCH...   `make package` runs it from the repository's root.
set -euo pipefail
umask 022

mkdir -p "$1"
dist=$(cd "$1" && pwd) version=$2
shift 2
read -ra nfpm <<<"${NFPM:?}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# What every platform's archive holds.
bin/reflex init "$work/common" >/dev/null
cp -R LICENSE README.md CHANGELOG.md docs examples deploy "$work/common"
rm -rf "$work/common/examples/ocb" # it builds from a clone, and may hold what it has built
find "$work/common" -name '*.go' -delete
mkdir "$work/common/completions"
for program in reflex otelcol-reflex; do
	for shell in bash zsh fish powershell; do
		"bin/$program" completion $shell >"$work/common/completions/$program.${shell/powershell/ps1}"
	done
done
find "$work/common" -type d -empty -delete
chmod -R u=rwX,go=rX "$work/common"

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=reflex_${version}_${os}_$arch
	stage=$work/$name
	cp -R "$work/common" "$stage"
	GOOS=$os GOARCH=$arch go build -ldflags "-s -w -X main.version=$version" -o "$stage/" ./cmd/otelcol-reflex ./cmd/reflex

	if [[ $os == linux ]]; then
		cp packaging/linux/reflex.service "$stage"
		for format in deb rpm; do
			STAGE=$stage ARCH=$arch VERSION=$version "${nfpm[@]}" package --config packaging/nfpm.yaml --packager $format --target "$dist"
		done
	fi
	if [[ $os == windows ]]; then
		cp packaging/windows/install-service.ps1 "$stage"
		rm -f "$dist/$name.zip"
		(cd "$work" && zip -qr "$dist/$name.zip" "$name")
	else
		tar -czf "$dist/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$work" "$name"
	fi
	rm -r "$stage"
done

cd "$dist"
sha256sum reflex[-_]* >SHA256SUMS
