name: claude-preflight
description: Trust the workspace for Claude Code, and prove with the real claude that its committed permissions are in effect.
branding:
  icon: shield
  color: orange

inputs:
  directories:
    description: The workspaces, one on each line.
    default: .
  mode:
    description: run (trust, then prove), check, trust, untrust or audit.
    default: run
  claude-path:
    description: The claude to prove with. The default is the one on PATH.
  claude-version:
    description: Instead of claude-path, a Claude Code version to install from npm, or latest, or stable.
  claude-args:
    description: The permission flags that the job gives claude, one on each line, such as "--settings ci.json".
  strict:
    description: Fail on warnings too (true or false).
  ignore:
    description: Findings to waive, one ID or ID:SUBJECT on each line.
  lock:
    description: A lock file to compare with, instead of .claude/preflight.lock.
  allow-fork:
    description: Trust the checkout even if it comes from a fork (true or false).
  sarif-file:
    description: Also write the findings to this file as SARIF.
  binary:
    description: A ready claude-preflight. Without one, the action builds it with Go.

outputs:
  result:
    description: ok, failed, config-error, unverified, refused or usage.
    value: ${{ steps.preflight.outputs.result }}
  ignored-count:
    description: How many Ignoring lines claude printed.
    value: ${{ steps.preflight.outputs.ignored-count }}
  key:
    description: The trust key, one line for each directory.
    value: ${{ steps.preflight.outputs.key }}
  claude-path:
    description: The claude that was proven. Give it to the step that runs claude.
    value: ${{ steps.preflight.outputs.claude-path }}
  claude-version:
    description: Its version.
    value: ${{ steps.preflight.outputs.claude-version }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.preflight.outputs.report }}

runs:
  using: composite
  steps:
    - id: preflight
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        ACTION_DIRECTORIES: ${{ inputs.directories }}
        ACTION_MODE: ${{ inputs.mode }}
        ACTION_CLAUDE_PATH: ${{ inputs.claude-path }}
        ACTION_CLAUDE_VERSION: ${{ inputs.claude-version }}
        ACTION_CLAUDE_ARGS: ${{ inputs.claude-args }}
        ACTION_STRICT: ${{ inputs.strict }}
        ACTION_IGNORE: ${{ inputs.ignore }}
        ACTION_LOCK: ${{ inputs.lock }}
        ACTION_ALLOW_FORK: ${{ inputs.allow-fork }}
        ACTION_SARIF_FILE: ${{ inputs.sarif-file }}
        ACTION_BINARY: ${{ inputs.binary }}
