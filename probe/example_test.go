package probe_test

import (
	"context"
	"fmt"

	"claude-preflight/probe"
)

// With a real claude, such as the one that [probe.Find] returns, the result lists the rules that it loaded.
// This program is none, and a probe that is not complete is always an error.
func ExampleClaude_Probe() {
	claude := probe.Claude{Path: "/usr/bin/true", Env: []string{"HOME=/nonexistent"}}
	result, err := claude.Probe(context.Background(), probe.Request{Dir: "/"})
	if err != nil {
		fmt.Println("nothing is proven")
		return
	}
	fmt.Println(result.Ignored, result.Log.Loaded[probe.Group{Source: probe.Project, List: "deny"}])
	// Output: nothing is proven
}

func ExampleParseFlags() {
	flags, _ := probe.ParseFlags([]string{"-p", "fix the build", "--allowedTools", "Bash(make *)", "Edit", "--model",
		"opus"})
	fmt.Printf("%q\n", flags.AllowedTools)
	// Output: ["Bash(make *)" "Edit"]
}
