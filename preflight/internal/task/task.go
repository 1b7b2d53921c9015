// Package task runs work so that a panic becomes an error. A panic that escaped would end the
// process with status 2, which users take to mean a corrupt config.
package task

import (
	"fmt"
	"runtime/debug"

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
