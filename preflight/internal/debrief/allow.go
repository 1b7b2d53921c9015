package debrief

// RulesForCommand returns the narrowest rules that allow a command line in dir, or else what to do instead.
func RulesForCommand(dir, home, command string) (rules []string, instead string) {
	found := place{dir: dir, shellDir: dir, home: home}.commandNeeds(command)
	return found.rules, found.obstacle.cure
}
