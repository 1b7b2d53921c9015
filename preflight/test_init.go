package preflight

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"claude-preflight/preflight/internal/rehearsal"
	"claude-preflight/preflight/internal/source"
)

// needNoTestsFile stops test --init early where it could not write.
func (r request) needNoTestsFile(_ context.Context, w workspace) (workspace, error) {
	path := r.testsPath(w)
	if source.Exists(path) {
		return w, usageError("%s exists, and --init never overwrites; move it away, or name another with --tests", path)
	}
	if r.Tests == "" && !source.Within(w.Root, source.Physical(path)) {
		return w, usageError("%s leads out of the checkout; name the file to write with --tests", filepath.Dir(path))
	}
	return w, nil
}

// writeFirstTests writes a tests file with an example of each rule.
func (r request) writeFirstTests(ctx context.Context, w workspace) (workspace, error) {
	job, err := r.jobToRehearse(ctx, w)
	if err != nil {
		return w, err
	}
	examples, without := job.Examples()
	results, err := job.Run(ctx, examples)
	if err != nil {
		return w, err
	}

	path := r.testsPath(w)
	text, written := rehearsal.FirstFile(source.Name(w.Root, path), results, without)
	if err := createFile(path, text); err != nil {
		return w, failWith(ExitFindings, fmt.Errorf("cannot write the tests: %w; name another file with --tests", err))
	}
	w.Changed = true
	w.TestsFile = path
	w.Tests = testsOf(written)
	return w, nil
}

// createFile fails if anything is at the path.
func createFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
