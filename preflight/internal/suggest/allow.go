package suggest

// RulesForCommand returns the narrowest rules that allow a command line in dir, or else what to do instead.
func RulesForCommand(dir, home, command string) (rules []string, instead string) {
	found := Place{Dir: dir, ShellDir: dir, Home: home}.commandNeeds(command)
	return found.Rules, found.Obstacle.Cure
}
