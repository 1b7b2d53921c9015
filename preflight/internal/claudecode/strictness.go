package claudecode

// Strictness ranks the permission modes in which nothing is approved by the mode itself. All others rank 0,
// since which of them is the loosest depends on the release.
func Strictness(mode string) int {
	switch mode {
	case "default", "manual":
		return 1
	case "dontAsk", "plan":
		return 2
	}
	return 0
}
