package preflight

import "claude-preflight/preflight/finding"

// Report is all that a run found. Its JSON form is the output of --format json.
// Its strings can hold repository text: escape them for wherever they are shown.
type Report struct {
	Version  int      `json:"version"`
	OK       bool     `json:"ok"`
	ExitCode ExitCode `json:"exit_code"`
	// Error is why the run stopped or could not verify. Findings alone leave it empty.
	Error   string  `json:"error"`
	Command Command `json:"command"`
	DryRun  bool    `json:"dry_run"`
	// Changed is true if a file was written, or in a dry run would be.
	Changed    bool         `json:"changed"`
	Workspaces []*Workspace `json:"workspaces"`
	// Launch is set after a pass if there is an [Options.JobCommand].
	Launch *Launch `json:"-"`
}

// Trust is a workspace's trust after the run. It is empty if the config was not read.
type Trust string

// The states of trust.
const (
	TrustAdded     Trust = "added"
	TrustAlready   Trust = "already"
	TrustUntrusted Trust = "untrusted"
)

// Workspace is the report on one directory.
type Workspace struct {
	Dir string `json:"dir"`
	// Root is the top of the checkout, which file names are relative to.
	Root    string `json:"root"`
	Key     string `json:"key"`
	Config  string `json:"config"`
	Trust   Trust  `json:"trust"`
	Changed bool   `json:"changed"`
	// Enabled says in words what the added trust switched on.
	Enabled string `json:"enabled,omitempty"`
	// InPlace is true if the config could not be written atomically.
	InPlace bool `json:"in_place,omitzero"`

	// Values are what was written for a terminal session beside the trust, or in a dry run would be.
	Values []Value `json:"values,omitempty"`
	// TrustRemoved is set by untrust if there was trust to clear. Changed can be true without it.
	TrustRemoved bool `json:"trust_removed,omitzero"`
	// SharedWith is set by untrust, to the other worktrees that have the same key.
	SharedWith []string `json:"shared_with,omitempty"`

	// OK is true if nothing about this workspace fails the run.
	OK bool `json:"ok"`
	// Verified is true if Rules come from a complete probe of the real claude.
	Verified      bool   `json:"verified"`
	ClaudePath    string `json:"claude_path"`
	ClaudeVersion string `json:"claude_version"`
	// Mode is the permission mode that the job will have. It is empty if no claude was asked.
	Mode string `json:"mode,omitempty"`
	// Live is true if a real prompt was answered too.
	Live bool `json:"live,omitzero"`
	// ReachedPrompt is true if a terminal session was seen to reach its prompt.
	ReachedPrompt bool `json:"reached_prompt,omitzero"`
	// Error is why this workspace was refused or not verified, and ClaudeOutput is claude's last lines then.
	Error        string   `json:"error,omitempty"`
	ClaudeOutput []string `json:"claude_output,omitempty"`

	IgnoredLines []string          `json:"ignored_lines"`
	Rules        []Rule            `json:"rules"`
	Findings     []finding.Finding `json:"findings"`
	// Brings is set by show, Lock by lock, and Fixes by audit --fix.
	Brings []Grant `json:"brings,omitempty"`
	Lock   *Locked `json:"lock,omitempty"`
	Fixes  []Fixed `json:"fixes,omitempty"`
	// Tests are the permission tests, and TestsFile is the file that test --init wrote.
	Tests     []Test `json:"tests,omitempty"`
	TestsFile string `json:"tests_file,omitempty"`
	// Sessions and Denials are set by debrief.
	Sessions []Session `json:"sessions,omitempty"`
	Denials  []Denial  `json:"denials,omitempty"`
}

// Status is what became of a rule.
type Status string

// The statuses.
const (
	Active     Status = "active"     // claude loaded it
	Dropped    Status = "dropped"    // claude does not load it
	Dead       Status = "dead"       // it loads and does nothing
	Unverified Status = "unverified" // no claude said either way
)

// Rule is one declared rule or additional directory.
type Rule struct {
	Rule   string `json:"rule"`
	List   string `json:"list"`  // allow, ask, deny or directory
	Scope  string `json:"scope"` // user, project, local, flag or managed
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// Grant is one thing that the repository allows or runs.
type Grant struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Value string `json:"value"`
	File  string `json:"file"`
	// NeedsTrust is false for what `claude -p` uses even untrusted.
	NeedsTrust bool `json:"needs_trust"`
}

// Locked describes the lock file that was written.
type Locked struct {
	Path         string `json:"path"`
	Grants       int    `json:"grants"`
	Restrictions int    `json:"restrictions"`
	// Other counts the entries that are not known to be either.
	Other int `json:"other"`
}

// Fixed describes the repairs to one file.
type Fixed struct {
	File  string `json:"file"`
	Rules int    `json:"rules"`
	Diff  string `json:"diff"`
}
