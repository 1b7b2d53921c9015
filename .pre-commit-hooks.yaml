- id: claude-preflight-audit
  name: claude-preflight audit
  description: Finds Claude Code configuration that loads and does nothing.
  entry: claude-preflight audit --recursive
  language: golang
  pass_filenames: false
  # A hook's script, or a deleted file, can lie anywhere.
  always_run: true
