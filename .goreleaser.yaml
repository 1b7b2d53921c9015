version: 2
project_name: claude-preflight

before:
  hooks:
    - mkdir -p .cache/completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/claude-preflight completion $shell >.cache/completions/claude-preflight.$shell || exit; done'

builds:
  - main: ./cmd/claude-preflight
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # One request to GitHub needs no HTTP/2, and the binary is smaller without it.
    tags: [nethttpomithttp2]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - src: .cache/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb, rpm]
    description: Trusts a Claude Code workspace and proves that its permissions are in effect.
    maintainer: The claude-preflight maintainers
    contents:
      - src: .cache/completions/claude-preflight.bash
        dst: /usr/share/bash-completion/completions/claude-preflight
      - src: .cache/completions/claude-preflight.zsh
        dst: /usr/share/zsh/vendor-completions/_claude-preflight
        packager: deb
      - src: .cache/completions/claude-preflight.zsh
        dst: /usr/share/zsh/site-functions/_claude-preflight
        packager: rpm
      - src: .cache/completions/claude-preflight.fish
        dst: /usr/share/fish/vendor_completions.d/claude-preflight.fish

checksum:
  name_template: checksums.txt

changelog:
  disable: true
