package trustfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configWith(t *testing.T, content string) Config {
	t.Helper()
	config := Locate(Env{Home: t.TempDir()}, "/")
	must(t, os.WriteFile(config.Path, []byte(content), 0o644))
	return config
}

func contentOf(t *testing.T, config Config) string {
	t.Helper()
	content, err := os.ReadFile(config.Path)
	must(t, err)
	return string(content)
}

func trust(ctx context.Context, config Config) error {
	_, err := config.Set(ctx, []string{"/a"}, true)
	return err
}

func TestALinkStaysALinkAndItsTargetEndsPrivateWithItsOwner(t *testing.T) {
	target, link := configWith(t, "{}"), Locate(Env{Home: t.TempDir()}, "/")
	must(t, os.Symlink(target.Path, link.Path))
	owner := os.Geteuid()
	if owner == 0 {
		owner = 4321
		must(t, os.Chown(target.Path, owner, owner))
	}
	must(t, trust(t.Context(), link))

	_, err := os.Readlink(link.Path)
	must(t, err)
	info, err := os.Stat(target.Path)
	must(t, err)
	uid := int(info.Sys().(*syscall.Stat_t).Uid)
	if info.Mode() != 0o600 || uid != owner || !strings.Contains(contentOf(t, target), "/a") {
		t.Fatalf("mode %v, uid %d, content %s", info.Mode(), uid, contentOf(t, target))
	}
}

func TestAReadOnlyConfigIsNotReplaced(t *testing.T) {
	config := configWith(t, "{}")
	must(t, os.Chmod(config.Path, 0o444))
	err := trust(t.Context(), config)
	isExplained := errors.Is(err, fs.ErrPermission) && strings.Contains(err.Error(), "read-only")
	if !errors.As(err, new(*Error)) || !isExplained || contentOf(t, config) != "{}" {
		t.Fatal(err, contentOf(t, config))
	}
}

func TestAHeldLockIsWaitedForAndTheFileReadAgain(t *testing.T) {
	config := configWith(t, `{"a":1}`)
	must(t, os.Mkdir(config.lockPath(), 0o700))

	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := trust(soon, config)
	if !errors.Is(err, context.DeadlineExceeded) || !exists(config.lockPath()) {
		t.Fatal("a live lock was not respected:", err)
	}

	done := make(chan error)
	go func() { done <- trust(t.Context(), config) }()
	time.Sleep(50 * time.Millisecond)
	must(t, os.WriteFile(config.Path, []byte(`{"b":2}`), 0o600))
	must(t, os.Remove(config.lockPath()))
	must(t, <-done)
	got := contentOf(t, config)
	if !strings.HasPrefix(got, `{"b":2,"projects"`) {
		t.Fatal(got)
	}

	must(t, os.Mkdir(config.lockPath(), 0o700))
	must(t, trust(soon, config)) // Already trusted, so the lock does not matter.
}

func TestALockThatIsKeptFreshIsNotTakenForAbandoned(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits as long as an abandoned lock takes to show")
	}
	config := configWith(t, "{}")
	unlock, err := config.lock(t.Context())
	must(t, err)
	defer unlock()
	config.ClearAbandonedLock(t.Context(), time.Now())
	if !exists(config.lockPath()) {
		t.Fatal("the lock is gone")
	}
}

func TestATornReadIsTriedAgain(t *testing.T) {
	for _, torn := range []string{`{"a":`, ""} {
		config := configWith(t, torn)
		whole := filepath.Join(t.TempDir(), "whole")
		must(t, os.WriteFile(whole, []byte(`{"projects":{"/a":{"hasTrustDialogAccepted":true}}}`), 0o600))
		time.AfterFunc(tornReadPause/5, func() { _ = os.Rename(whole, config.Path) })
		isTrusted, err := config.Trusted("/a")
		if !isTrusted {
			t.Fatal("the whole file was not read:", err)
		}
	}
}

func TestAnEntryOfTheWrongShapeIsLeftAlone(t *testing.T) {
	const content = "{\"projects\": {\"/other\": 5,\n  \"/a\": \"secret\"}}"
	config := configWith(t, content)
	fault, ok := errors.AsType[*Error](trust(t.Context(), config))
	isPlaced := ok && fault.Line == 2 && fault.Column == 9
	if !isPlaced || strings.Contains(fault.Error(), "secret") || contentOf(t, config) != content {
		t.Fatal(fault)
	}
}

// cancelledOnceLocked ends at the last moment before the write.
type cancelledOnceLocked struct {
	context.Context
	cancel func()
	config Config
}

func (c cancelledOnceLocked) Err() error {
	if exists(c.config.lockPath()) {
		c.cancel()
	}
	return c.Context.Err()
}

func TestACancelledCallWritesNothing(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	absent := Locate(Env{ConfigDir: t.TempDir() + "/new"}, "/")
	err := trust(cancelled, absent)
	if !errors.Is(err, context.Canceled) || exists(absent.UserDir) {
		t.Fatal("the directory was made:", err)
	}

	config := configWith(t, "{}")
	running, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = trust(cancelledOnceLocked{running, cancel, config}, config)
	if !errors.Is(err, context.Canceled) || contentOf(t, config) != "{}" || exists(config.lockPath()) {
		t.Fatal(err, contentOf(t, config))
	}
}

func TestAnEmptyEnvHasNoConfig(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	config := Locate(Env{}, dir)
	for _, file := range []Config{config, config.UserSettings()} {
		err := trust(t.Context(), file)
		entries, _ := os.ReadDir(dir)
		if file.Path != "" || !errors.As(err, new(*Error)) || len(entries) > 0 {
			t.Fatal(file, err, entries)
		}
	}
}

func TestASettingsFileKeepsItsModeAndMayBeBlank(t *testing.T) {
	for before, after := range map[string]string{
		"\ufeff\n":             "\ufeff\n{\n  \"on\": true\n}",
		"{\r\n\t\"a\": 1\r\n}": "{\r\n\t\"a\": 1,\r\n\t\"on\": true\r\n}",
	} {
		settings := Settings(configWith(t, before).Path)
		must(t, os.Chmod(settings.Path, 0o640))
		_, err := settings.Apply(t.Context(), []Edit{{Action: SetTrue, Path: []string{"on"}}})
		must(t, err)
		info, err := os.Stat(settings.Path)
		must(t, err)
		if info.Mode() != 0o640 || contentOf(t, settings) != after {
			t.Fatalf("%v %q", info.Mode(), contentOf(t, settings))
		}
	}
}
