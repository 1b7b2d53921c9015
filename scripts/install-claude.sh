#!/usr/bin/env bash
# Installs one Claude Code release from npm under PREFIX and prints the path of its executable.
# Usage: install-claude.sh VERSION PREFIX
set -euo pipefail

version=${1:?usage: install-claude.sh VERSION PREFIX}
prefix=${2:?usage: install-claude.sh VERSION PREFIX}

# Anything else could make npm install from a URL or a folder.
if [[ ! $version =~ ^([0-9]+\.[0-9]+\.[0-9]+|latest|stable)$ ]]; then
  echo "a Claude Code version is a number such as 2.1.358, or latest, or stable" >&2
  exit 80
fi
if ! command -v npm >/dev/null; then
  echo "npm is needed to install Claude Code: install Node.js first" >&2
  exit 3
fi
if [[ $version != [0-9]* ]]; then
  version=$(npm view "@anthropic-ai/claude-code@$version" version)
fi

mkdir -p "$prefix/$version"
home=$(cd "$prefix/$version" && pwd -P)
if [[ ! -x $home/claude ]]; then
  # The platform package holds the whole program, so no install script has to run.
  npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --loglevel=error \
    "@anthropic-ai/claude-code@$version" >&2
  builds=("$home"/node_modules/@anthropic-ai/claude-code-*/claude)
  if [[ ! -x ${builds[0]} ]]; then
    echo "npm has no Claude Code $version build for this platform" >&2
    exit 3
  fi
  ln -sf "${builds[0]#"$home"/}" "$home/claude"
fi
echo "$home/claude"
