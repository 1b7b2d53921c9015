// Package task runs work so that a panic becomes an error. A panic that escaped would end the
// process with status 2, which users take to mean a corrupt config.
package task

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Catch calls work.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Group runs work side by side.
type Group struct{ errgroup.Group }

// Go starts work, once the group's limit allows.
func (g *Group) Go(work func() error) { g.Group.Go(func() error { return Catch(work) }) }

// Spread calls work for 0 to count-1, on as many cores as there are. The work has to catch its own panics.
func Spread(count int, work func(i int)) {
	var taken atomic.Int64
	worker := func() {
		for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
			work(i - 1)
		}
	}
	// The caller is one of the workers, so a single piece of work wakes no other thread.
	var others sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
}

// Start begins work beside the caller, and returns the function that waits for its result.
func Start[T any](work func() (T, error)) (wait func() (T, error)) {
	var result T
	var group Group
	group.Go(func() (err error) {
		result, err = work()
		return err
	})
	return func() (T, error) {
		err := group.Wait()
		return result, err
	}
}
