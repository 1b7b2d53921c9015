// Package finding describes one thing that is wrong with a workspace's configuration.
//
// Every string in a finding can hold repository text. Escape it for wherever it is shown.
package finding

// Severity says what a finding costs.
type Severity string

const (
	// Error means that grants are dropped for lack of trust, or that a file or a restriction is certainly lost.
	Error Severity = "error"
	// Warning is a grant that does nothing, a dead restriction that another covers, or a likely mistake.
	Warning Severity = "warning"
	// Note is advice.
	Note Severity = "note"
)

// Location is a place in a file. Line and Column count from 1, Column in characters; 0 means unknown.
type Location struct {
	// File is relative to the checkout's root, or absolute outside it.
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Column  int     `json:"column"`
	Excerpt Excerpt `json:"-"`
}

// Excerpt is the source line around a location. It is empty if the line may not be shown.
type Excerpt struct {
	Before, Text, After string
}

// Finding says where something is wrong, what is lost, and what to write instead.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Location
	// Subject is the offending rule or key as written.
	Subject string `json:"subject"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Replacement is the exact source text to put in the place of the subject, if there is one.
	Replacement string `json:"replacement,omitempty"`
	// Waived findings are reported but fail nothing.
	Waived bool `json:"waived"`
}

// Fails reports whether the finding stops the job.
func (f Finding) Fails(strict bool) bool {
	return !f.Waived && (f.Severity == Error || strict && f.Severity == Warning)
}

// Kind is a finding id with a one-line description.
type Kind struct {
	ID  string
	Doc string
}
