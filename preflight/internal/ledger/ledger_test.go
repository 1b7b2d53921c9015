package ledger_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/probe"
)

const (
	projectFile = ".claude/settings.json"
	localFile   = ".claude/settings.local.json"
	userFile    = "../home/.claude/settings.json"
	policyFile  = "../etc/claude-code/managed-settings.json"
	rules       = `"permissions": {"allow": ["Bash(make *)"], "deny": ["Read(.env)"]}`
)

type files = map[string]string

func inProject(members string) scene { return scene{files: files{projectFile: "{" + members + "}"}} }

// cases has, for each scene, the state of every file and its entries: as proven, and as assumed without claude.
var cases = map[string]struct {
	scene
	proven, assumed string
}{
	"clean": {inProject(rules), "loaded(loaded loaded)", "unverified(unverified unverified)"},
	"untrusted": {
		scene{files: files{projectFile: "{" + rules + "}"}, untrusted: true},
		"loaded(untrusted loaded)", "unverified(unverified unverified)",
	},
	"syntax error": {inProject(rules + ","), "discarded(discarded discarded)", "discarded(discarded discarded)"},
	"known type": {
		inProject(`"disableAllHooks": "true", ` + rules), "discarded(discarded discarded)", "discarded(discarded discarded)",
	},
	"unknown type": {
		inProject(`"outputStyle": 5, ` + rules), "discarded(discarded discarded)", "unverified(unverified unverified)",
	},
	"guard without a command": {
		inProject(`"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}`), "discarded()", "discarded()",
	},
	"no rules": {
		inProject(`"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true", "timeout": 5}]}]}`),
		"loaded()", "unverified()",
	},
	"unknown event": {inProject(`"hooks": {"NoSuchEvent": []}`), "loaded() complaint", "unverified()"},
	"skipped rules": {
		inProject(`"permissions": {"deny": ["Read(a)", "bash(x)", 5, "WebFetch(example.com)"]}`),
		"loaded(loaded skipped skipped skipped) complaint", "unverified(unverified unverified unverified unverified)",
	},
	"respelt rules": {
		inProject(`"permissions": {"deny": ["Task(x)", "Bash(PASSWORD=a)", "WebSearch", "WebFetch(*)"]}`),
		"loaded(loaded loaded loaded loaded)", "unverified(unverified unverified unverified unverified)",
	},
	"unknown tool": {inProject(`"permissions": {"deny": ["Deploy"]}`), "loaded(unknown-tool)", "unverified(unverified)"},
	"directories": {
		inProject(`"permissions": {"additionalDirectories": ["sub", "../other", "../none"]}`),
		"loaded(loaded loaded skipped)", "unverified(unverified unverified unverified)",
	},
	"subdirectory": {
		scene{files: files{projectFile: "{" + rules + "}", localFile: `{"permissions": {"ask": ["Read(a)"]}}`}, start: "sub"},
		"not-read(not-read not-read) loaded(loaded)", "not-read(not-read not-read) unverified(unverified)",
	},
	"flags": {
		scene{args: []string{"--allowedTools=mcp__*,Read", "--settings={" + rules + "}"}},
		"loaded(refused unverified) loaded(loaded loaded)",
		"unverified(unverified unverified) unverified(unverified unverified)",
	},
	"auto mode": {
		scene{files: files{userFile: `{"permissions": {"allow": ["Bash(*)"]}}`}, args: []string{"--permission-mode=auto"}},
		"loaded(removed)", "unverified(unverified)",
	},
	"policy": {
		scene{files: files{policyFile: `{"model": 5, ` + rules + "}"}}, "loaded(loaded loaded)",
		"unverified(unverified unverified)",
	},
	"rules only": {
		scene{files: files{projectFile: "{" + rules + "}",
			policyFile: `{"allowManagedPermissionRulesOnly": true, ` + rules + "}"}},
		"loaded(overridden overridden) loaded(loaded loaded)",
		"unverified(overridden overridden) unverified(unverified unverified)",
	},
}

var stateNames = strings.Fields("unverified loaded discarded not-read untrusted overridden skipped removed")

func describe(l *ledger.Ledger) string {
	var accounts []string
	for _, account := range l.Accounts {
		var rows []string
		for _, row := range account.Rows {
			switch {
			case row.UnknownTool:
				rows = append(rows, "unknown-tool")
			case row.Refused:
				rows = append(rows, "refused")
			default:
				rows = append(rows, stateNames[row.State])
			}
		}
		accounts = append(accounts, stateNames[account.State]+"("+strings.Join(rows, " ")+")")
		if len(account.Complaints) > 0 {
			accounts = append(accounts, "complaint")
		}
	}
	return strings.Join(accounts, " ")
}

func versions(t *testing.T) []string {
	t.Helper()
	pinned, err := os.ReadFile("../../../.claude-versions")
	must(t, err)
	return strings.Fields(string(pinned))
}

func TestRecordedAnswers(t *testing.T) {
	if *record != "" {
		recordAll(t, *record)
		return
	}
	for _, version := range versions(t) {
		for name, c := range cases {
			t.Run(version+"/"+name, func(t *testing.T) {
				claude, p := replay(t, version, name)
				proven, err := prove(t, claude, p)
				must(t, err)
				if describe(proven.Ledger) != c.proven {
					t.Errorf("proven: %s\nwant:   %s", describe(proven.Ledger), c.proven)
				}
				if describe(ledger.Assume(p.Files)) != c.assumed {
					t.Errorf("assumed: %s\nwant:    %s", describe(ledger.Assume(p.Files)), c.assumed)
				}
			})
		}
	}
}

func TestOnlyAWorkspaceThatLostNothingHasTheFlawlessLedger(t *testing.T) {
	isSound := map[string]bool{"clean": true, "no rules": true, "policy": true, "respelt rules": true}
	for _, version := range versions(t) {
		for name := range cases {
			claude, p := replay(t, version, name)
			proven, err := prove(t, claude, p)
			must(t, err)
			if proven.Equal(ledger.Flawless(p.Files)) != isSound[name] {
				t.Errorf("%s, %s: %s", version, name, describe(proven.Ledger))
			}
		}
	}
}

// Each of these changes a recording into what a later release, or a failing one, could answer.
func TestEvidenceThatDoesNotSuffice(t *testing.T) {
	const deny = "projectSettings deny"
	for name, c := range map[string]struct {
		scene  string
		change func(*recording)
		want   string
	}{
		"no planted rule": {"clean", func(r *recording) { r.Understood = false }, probe.ErrLogNotUnderstood.Problem},
		"no rule of the policy either": {
			"rules only", func(r *recording) { r.Loaded = nil }, probe.ErrLogNotUnderstood.Problem,
		},
		"no doctor for the hooks":   {"unknown event", func(r *recording) { r.Complaints = nil }, "claude doctor"},
		"no doctor under a policy":  {"rules only", func(r *recording) { r.Complaints = nil }, "no answer"},
		"no doctor for lost grants": {"untrusted", func(r *recording) { r.Ignored = nil }, "claude doctor"},
		"no copy":                   {"no rules", func(r *recording) { r.Accepted = nil }, "no answer"},
		"rules from a broken file": {
			"syntax error", func(r *recording) { r.Loaded[deny] = []string{"Read(.env)"} }, "make it plain JSON",
		},
		"one new name for two rules": {
			"respelt rules", func(r *recording) { r.Loaded[deny] = append(r.Loaded[deny][:2], "Web") }, "which it skipped",
		},
	} {
		t.Run(name, func(t *testing.T) {
			claude, p := replay(t, versions(t)[0], c.scene)
			c.change(claude)
			proven, err := prove(t, claude, p)
			if proven != nil || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Fatal(err)
			}
		})
	}
}

func TestARenamedToolIsNotCalledLost(t *testing.T) {
	claude, p := replay(t, versions(t)[0], "respelt rules")
	claude.Loaded["projectSettings deny"][2] = "Search"
	proven, err := prove(t, claude, p)
	must(t, err)
	if describe(proven.Ledger) != cases["respelt rules"].proven {
		t.Fatal(describe(proven.Ledger))
	}
}

func TestAWrongTypeComesWithItsReplacement(t *testing.T) {
	for members, want := range map[string]string{
		`"disableAllHooks": "true"`:                             "true",
		`"permissions": {"deny": "Read(a)"}`:                    `["Read(a)"]`,
		`"permissions": {"disableBypassPermissionsMode": true}`: `"disable"`,
		`"env": "{\"TOKEN\": \"a\"}"`:                           "",
		`"cleanupPeriodDays": 0`:                                "",
	} {
		_, p := inProject(members).build(t)
		rejection := ledger.Reject(p.Files[0])
		if rejection == nil || rejection.Replacement != want {
			t.Errorf("%s: %+v", members, rejection)
		}
	}
}
