package preflight

// Value is one value that clears a dialog of a terminal session. Its content is left out, since it can be secret.
type Value struct {
	File string `json:"file"`
	// Name is the path of keys to it.
	Name string `json:"name"`
}
