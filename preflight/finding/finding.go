// Package finding describes one thing that is wrong with a workspace's configuration.
//
// Every string in a finding can hold repository text. Escape it for wherever it is shown.
package finding

// Severity says what a finding costs.
type Severity string

const (
	// Error means that the job is certainly not what was declared.
	Error Severity = "error"
	// Warning means that one declared thing does nothing, or very likely so.
	Warning Severity = "warning"
	// Note is advice, or something that we do not know.
	Note Severity = "note"
)

// Location is a place in a file. Line and Column count from 1, Column in characters; 0 means unknown.
type Location struct {
	// File is relative to the checkout's root, or absolute outside it.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Inline is true if File is no file to open, but names text such as a flag's value.
	Inline bool `json:"-"`
	// EndLine and EndColumn are just past the last marked character.
	EndLine   int     `json:"-"`
	EndColumn int     `json:"-"`
	Excerpt   Excerpt `json:"-"`
	// IsLinkedOut is true if File is a link that leads out of the tracked files, whose text is not to be shown.
	IsLinkedOut bool `json:"-"`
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
	// Message says what is lost.
	Message string `json:"message"`
	// Why is the cause, in whole sentences that are the same for every instance of one mistake. It can be empty.
	Why string `json:"-"`
	// Cure says what to do about this instance.
	Cure string `json:"-"`
	// Fix is Why and Cure as one text. It is filled in when the report is made.
	Fix string `json:"fix"`
	// Replacement is the exact source text to put in the place of the subject, if there is one.
	Replacement string `json:"replacement,omitempty"`
	// Waived findings are reported but fail nothing.
	Waived bool `json:"waived"`
	// Alias is set if audit and the commands that ask claude name this mistake differently. It is the other name.
	Alias Name `json:"-"`
}

// Name is how a waiver refers to a finding.
type Name struct{ ID, Subject string }

// Fails reports whether the finding stops the job.
func (f Finding) Fails(strict bool) bool {
	return !f.Waived && (f.Severity == Error || strict && f.Severity == Warning)
}

// Kind is a finding id with a one-line description.
type Kind struct {
	ID  string
	Doc string
}
