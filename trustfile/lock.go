package trustfile

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"time"
)

const (
	lockStaleAfter = 10 * time.Second // Claude Code's own figure
	lockWait       = 30 * time.Second
	lockRefresh    = 250 * time.Millisecond
	// Claude Code itself stops honouring a lock after about this long.
	lockAbandonedAfter = 1500 * time.Millisecond
)

func (c Config) lockPath() string { return c.Path + ".lock" }

// lock takes Claude Code's lock, a directory beside the config. It also takes a flock on the file,
// which is all that containers sharing a single-file mount have in common.
func (c Config) lock(ctx context.Context) (unlock func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o700); err != nil {
		return nil, c.unwritable(err)
	}
	stillLocked := c.fault(nil, c.noun()+" stayed locked for "+lockWait.String(),
		"If no claude is running, remove "+c.lockPath()+".")
	ctx, cancel := context.WithTimeoutCause(ctx, lockWait, stillLocked)
	defer cancel()

	removeLock, err := c.makeLockDir(ctx)
	if err != nil {
		return nil, err
	}
	releaseFile, err := flock(ctx, c.Path)
	if err != nil {
		removeLock()
		return nil, err
	}
	return func() {
		releaseFile()
		removeLock()
	}, nil
}

func (c Config) makeLockDir(ctx context.Context) (remove func(), err error) {
	var watched fs.FileInfo
	var watchedSince time.Time
	for attempt := 0; ; attempt++ {
		err := os.Mkdir(c.lockPath(), 0o700)
		switch {
		case err == nil:
			return c.keepLockFresh(), nil
		case isReadOnly(err):
			// Claude Code cannot lock here either, and the file may still be writable.
			return func() {}, nil
		case !errors.Is(err, fs.ErrExist):
			return nil, c.unwritable(err)
		}
		held, err := os.Lstat(c.lockPath())
		if err == nil {
			if !unchanged(watched, held) {
				watched, watchedSince = held, time.Now()
			}
			// The second test is for a lock dated in the future.
			if time.Since(held.ModTime()) > lockStaleAfter || time.Since(watchedSince) > lockStaleAfter {
				if err := c.breakLock(ctx, held); err != nil {
					return nil, err
				}
			}
		}
		if err := backOff(ctx, attempt); err != nil {
			return nil, err
		}
	}
}

func (c Config) keepLockFresh() (remove func()) {
	done := make(chan struct{})
	var refresher sync.WaitGroup
	refresher.Go(func() {
		for {
			select {
			case <-done:
				return
			case now := <-time.After(lockRefresh):
				_ = os.Chtimes(c.lockPath(), now, now)
			}
		}
	})
	return func() {
		close(done)
		refresher.Wait()
		_ = syscall.Rmdir(c.lockPath())
	}
}

// breakLock removes the lock if it is still the dead one, and the temporary file that its holder left.
// Waiters take turns, so that a slow one cannot remove the lock that a quick one has just taken.
func (c Config) breakLock(ctx context.Context, dead fs.FileInfo) error {
	release, err := flock(ctx, filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	defer release()
	held, _ := os.Lstat(c.lockPath())
	if !unchanged(dead, held) {
		return nil
	}
	c.removeLeftovers()
	err = syscall.Rmdir(c.lockPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c.fault(err, "cannot remove the stale lock "+c.lockPath()+" ("+err.Error()+")", "Remove it by hand.")
	}
	return nil
}

func (c Config) removeLeftovers() {
	target := c.target()
	name := regexp.QuoteMeta(filepath.Base(target))
	oursOrClaudes := regexp.MustCompile(`^(\.` + name + `\d{10,}|` + name + `\.tmp\.\d+\.[0-9a-f]+)$`)
	for _, path := range filesIn(filepath.Dir(target), oursOrClaudes.MatchString) {
		info, err := os.Lstat(path)
		if err == nil && time.Since(info.ModTime()) >= lockAbandonedAfter {
			_ = os.Remove(path)
		}
	}
}

// ClearAbandonedLock cleans up after a claude that was started at the given time and then killed.
// It removes a lock taken since then, unless its holder shows a sign of life.
func (c Config) ClearAbandonedLock(ctx context.Context, started time.Time) {
	held, err := os.Lstat(c.lockPath())
	// File times are coarser than the clock.
	if err == nil && held.ModTime().After(started.Add(-time.Second)) && pause(ctx, lockAbandonedAfter) == nil {
		_ = c.breakLock(ctx, held)
	}
}

func unchanged(before, now fs.FileInfo) bool {
	return before != nil && now != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime())
}

// flock waits for an advisory lock. A missing path, or a file system without flock, needs none.
func flock(ctx context.Context, path string) (release func(), err error) {
	fd, _ := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if fd < 0 {
		return func() {}, nil
	}
	release = func() { _ = syscall.Close(fd) }
	for attempt := 0; errors.Is(syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK); attempt++ {
		if err := backOff(ctx, attempt); err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

func backOff(ctx context.Context, attempt int) error {
	return pause(ctx, rand.N(time.Millisecond<<min(attempt, 5)))
}
