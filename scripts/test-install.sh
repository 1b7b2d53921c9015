#!/usr/bin/env bash
# Makes a snapshot release, and does the main job with the binary from its archive, from its deb and from a clone.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/scratch.sh
source scripts/scratch.sh

goreleaser release --snapshot --clean
(cd dist && sha256sum --check --quiet checksums.txt)
expect 0 "4 under 14 MiB" echo "$(find dist -type f -name claude-preflight -size -14336k | wc -l) under 14 MiB"

arch=$(go env GOARCH)
mkdir -p "$scratch/archive" "$scratch/deb/var/lib/dpkg"
tar -xzf dist/*_linux_"$arch".tar.gz -C "$scratch/archive"
dpkg --root="$scratch/deb" --log=/dev/null --force-not-root --install dist/*_linux_"$arch".deb
test -s "$scratch/deb/usr/share/bash-completion/completions/claude-preflight"
git clone --quiet "file://$PWD" "$scratch/clone"
CGO_ENABLED=0 GOFLAGS=-buildvcs=auto GOBIN=$scratch/go go -C "$scratch/clone" install ./cmd/claude-preflight
expect 0 "$(git rev-parse --short=12 HEAD)" isolated "$scratch/go/claude-preflight" --version

cd "$scratch/app"
for binary in "$scratch"/{archive,deb/usr/bin,go}/claude-preflight; do
  rm -f "$scratch/home/.claude.json"
  expect 1 "PREFLIGHT FAILED" isolated "$binary" check
  expect 0 "PREFLIGHT OK" isolated "$binary" .
done
