package bench

import (
	"fmt"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// BenchmarkLockSearch times the search for nested folders, in 100,000 tracked files beside 30,000 in node_modules.
// It is what a lock adds to trust. Without a lock, that repository is to cost no more than an empty one.
func BenchmarkLockSearch(b *testing.B) {
	binary, builds := setUp(b)
	empty, large := rig.NewMachine(b, builds[0].Path), rig.NewMachine(b, builds[0].Path)
	for i := range 100_000 {
		large.Write(fmt.Sprintf("src/part%d/folder%d/file%d.js", i/1000, i/20, i), "")
	}
	for i := range 30_000 {
		large.Write(fmt.Sprintf("node_modules/package%d/file%d.js", i/20, i), "")
	}
	fill(large, "src/part7", 0, 1)
	fill(large, ".", 40, 5)
	fill(empty, ".", 40, 5)
	large.Sh("echo node_modules >.gitignore; git add -A")
	large.Sh(binary + " lock --lock ../app.lock; grep -q src/part7/.claude ../app.lock")

	r := race(b, 21,
		contender{nil, command(large, binary, "trust", ".", "--dry-run", "--lock", "../app.lock"), 0},
		contender{nil, command(large, binary, "trust", ".", "--dry-run"), 0},
		contender{nil, command(empty, binary, "trust", ".", "--dry-run"), 0})
	b.ReportMetric(r[0]-r[1], "search-ms")
	b.ReportMetric(r[1], "no-lock-ms")
	b.ReportMetric(r[2], "empty-repository-ms")
}
