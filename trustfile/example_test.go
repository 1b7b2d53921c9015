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

func ExampleConfig_Trusted() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)

	config := trustfile.Locate(trustfile.Env{Home: home}, "/")
	if _, err := config.Set(context.Background(), []string{"/srv/app"}, true); err != nil {
		log.Panic(err)
	}
	fmt.Println(config.Trusted("/srv/app"))
	fmt.Println(config.Trusted("/srv/app/lib"))
	// Output:
	// true <nil>
	// false <nil>
}

func ExampleConfig_Apply() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)

	config := trustfile.Locate(trustfile.Env{Home: home}, "/")
	edits := trustfile.TrustEdits([]string{"/srv/app"}, true)
	edits = append(edits, trustfile.Edit{Action: trustfile.SetTrue, Path: []string{"hasCompletedOnboarding"}})
	applied, err := config.Apply(context.Background(), edits)
	fmt.Println(applied.Edits, err)
	// Output: [projects["/srv/app"].hasTrustDialogAccepted hasCompletedOnboarding] <nil>
}
