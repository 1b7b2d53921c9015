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
    description: run (trust, then prove), check, test, debrief, trust, untrust or audit.
    default: run
  claude-path:
    description: The claude to prove with. The default is the one on PATH.
  claude-version:
    description: Instead of claude-path, a Claude Code version to install from npm, or latest, or stable.
  claude-args:
    description: The arguments that the job gives claude, quoted as for a shell, such as --allowedTools "Bash(npm test),Read".
  tests:
    description: A file of permission tests, instead of .claude/preflight.tests.
  expect:
    description: More permission tests, one on each line, such as "allow Bash(npm test)".
  run-hooks:
    description: Run the repository's hooks while the tests are judged (true or false).
  interactive:
    description: The job is a terminal session that nobody answers (true or false).
  accept:
    description: The dialogs of that session to consent to, out of api-key, mcp, imports and bypass.
  execution-file:
    description: For debrief, the job's output, such as claude-code-action's execution_file. Without it, the latest session of each directory is read.
  session:
    description: For debrief, the id of the session to read instead of the latest.
  since:
    description: For debrief, read every session of this past period, such as 24h.
  max-denials:
    description: For debrief, how many denied calls to tolerate.
  recursive:
    description: For audit, cover every directory below that has Claude Code settings (true or false).
  strict:
    description: Fail on warnings too (true or false).
  ignore:
    description: Findings to waive, one ID or ID:SUBJECT on each line.
  ignore-file:
    description: A file with one such waiver on each line.
  lock:
    description: A lock file to compare with, instead of .claude/preflight.lock.
  allow-fork:
    description: Trust the checkout even if it comes from a fork (true or false).
  github-token:
    description: Asks GitHub whether a commented pull request comes from a fork. No claude gets it.
    default: ${{ github.token }}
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
        ACTION_TESTS: ${{ inputs.tests }}
        ACTION_EXPECT: ${{ inputs.expect }}
        ACTION_RUN_HOOKS: ${{ inputs.run-hooks }}
        ACTION_INTERACTIVE: ${{ inputs.interactive }}
        ACTION_ACCEPT: ${{ inputs.accept }}
        ACTION_EXECUTION_FILE: ${{ inputs.execution-file }}
        ACTION_SESSION: ${{ inputs.session }}
        ACTION_SINCE: ${{ inputs.since }}
        ACTION_MAX_DENIALS: ${{ inputs.max-denials }}
        ACTION_RECURSIVE: ${{ inputs.recursive }}
        ACTION_STRICT: ${{ inputs.strict }}
        ACTION_IGNORE: ${{ inputs.ignore }}
        ACTION_IGNORE_FILE: ${{ inputs.ignore-file }}
        ACTION_LOCK: ${{ inputs.lock }}
        ACTION_ALLOW_FORK: ${{ inputs.allow-fork }}
        ACTION_GITHUB_TOKEN: ${{ inputs.github-token }}
        ACTION_SARIF_FILE: ${{ inputs.sarif-file }}
        ACTION_BINARY: ${{ inputs.binary }}
