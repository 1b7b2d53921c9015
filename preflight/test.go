package preflight

// Test is one permission test and its result.
type Test struct {
	Expect string `json:"expect"` // allow, deny or guard
	Call   string `json:"call"`
	OK     bool   `json:"ok"`
	// Verdict is allowed, asks, denied, guarded, absent, classifier, unknown or not-run.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	File    string `json:"file"`
	Line    int    `json:"line"`
}
