package preflight

// Launch says how to start [Options.JobCommand] so that the proof holds for it.
type Launch struct {
	// Path is the program to run. If it is empty, the command's first word is looked up on PATH.
	Path string
	// Dir is the directory to start in. If it is empty, that is the current one.
	Dir string
}
