package trustfile_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"claude-preflight/trustfile"
)

func Example() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)

	workspace, err := trustfile.Resolve(".")
	if err != nil {
		log.Panic(err)
	}
	config := trustfile.Locate(trustfile.Env{Home: home}, workspace.Dir)
	for range 2 {
		change, err := config.Set(context.Background(), workspace.Keys, true)
		fmt.Println(len(change.Keys) > 0, err)
	}
	// Output:
	// true <nil>
	// false <nil>
}
