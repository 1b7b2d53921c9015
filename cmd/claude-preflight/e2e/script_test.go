package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// TestScripts runs testdata/*.txtar, which are about the commands that start no claude.
// Each starts in $WORK, where app/ is the workspace and home/ the home.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(rig.Environment(env.WorkDir), "WORK="+env.WorkDir, "PATH="+filepath.Dir(binary)+":/usr/bin:/bin",
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test",
				"GIT_COMMITTER_EMAIL=test@example.invalid")
			return os.MkdirAll(env.WorkDir+"/home", 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// preflight CODE ARGS... runs the command and checks its exit code.
			"preflight": func(ts *testscript.TestScript, _ bool, args []string) {
				script := `code=$1; shift; claude-preflight "$@"; got=$?
					[ $got = $code ] || { echo "exit $got, want $code" >&2; exit 1; }`
				ts.Check(ts.Exec("sh", append([]string{"-c", script, "sh"}, args...)...))
			},
		},
	})
}
