package probe_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"claude-preflight/probe"
)

// This lists the project's deny rules as the installed claude loads them.
func ExampleClaude_Probe() {
	path, err := probe.Find("", os.Getenv("PATH"), os.Getenv("HOME"))
	if err != nil {
		log.Fatal(err)
	}
	claude := probe.Claude{Path: path, Env: os.Environ()}
	result, err := claude.Probe(context.Background(), probe.Request{Dir: "/w/app"})
	if err != nil || !result.Log.Understood {
		log.Fatal("nothing is proven: ", err)
	}
	fmt.Println(result.Ignored, result.Log.Loaded[probe.Group{Source: probe.Project, List: "deny"}])
}

func ExampleParseFlags() {
	flags, _ := probe.ParseFlags([]string{"-p", "fix the build", "--allowedTools", "Bash(make *)", "Edit", "--model", "opus"})
	fmt.Printf("%q\n", flags.AllowedTools)
	// Output: ["Bash(make *)" "Edit"]
}
