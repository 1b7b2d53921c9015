#!/usr/bin/env bash
# Installs the named development tools into .cache/tools, unless they are on PATH.
# They come from conda-forge if micromamba is there, and are otherwise built with Go.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.cache/tools

for name in "$@"; do
  if command -v "$name" >/dev/null || [[ -x $tools/bin/$name ]]; then
    continue
  fi
  case $name in
    golangci-lint) pin="=2.12.2" module=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2 ;;
    act) pin="=0.2.87" module=github.com/nektos/act@v0.2.87 ;;
    actionlint) pin="" module=github.com/rhysd/actionlint/cmd/actionlint@latest ;;
    goreleaser) pin="" module=github.com/goreleaser/goreleaser/v2@latest ;;
    *) pin="" module="" ;;
  esac
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/$name" --channel conda-forge "$name$pin"
    mkdir -p "$tools/bin"
    ln -sf "../$name/bin/$name" "$tools/bin/$name"
  elif [[ -n $module ]]; then
    GOBIN=$tools/bin go install "$module"
  else
    echo "install $name with your package manager" >&2
    exit 1
  fi
done
