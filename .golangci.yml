version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    lll:
      line-length: 120
    usetesting:
      os-mkdir-temp: false
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
