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

// Map returns work's result and error for each item. It works on as many at once as there are cores.
func Map[Item, Result any](items []Item, work func(Item) (Result, error)) ([]Result, []error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1)) - 1 }
	worker := func() {
		for i := next(); i < len(items); i = next() {
			errs[i] = Catch(func() (err error) {
				results[i], err = work(items[i])
				return err
			})
		}
	}
	// The caller is one of the workers, so that a single item wakes no other thread.
	var others sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	return results, errs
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

// Memo does the work for each key once, however many ask for it at the same time.
type Memo[Key comparable, Result any] struct{ byKey sync.Map }

// Get returns the result of the first work that was given for the key.
func (m *Memo[Key, Result]) Get(key Key, work func() Result) Result {
	first, _ := m.byKey.LoadOrStore(key, sync.OnceValue(work))
	return first.(func() Result)()
}
