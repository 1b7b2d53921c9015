package skill

// FindAgents reads the agents in one folder and below it.
func FindAgents(root, dir string) []*Skill {
	f := finder{root: root, visited: map[string]bool{}}
	f.walk(dir, true)
	return f.skills
}
