//go:build amd64 || arm64

package jail

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A watch sees to it that no hook acts on a refusal of the jail's. A hook is a session that the jailed program
// starts. If it writes a file or makes a directory, as for a log, it is told that this worked. If it then looks at
// the result, or needs anything else that the jail refuses, it is killed before it learns the answer.
//
// The watch is no wall: Landlock still judges each call that it lets go on.
type watch struct {
	scratch string
	// program is the jailed program's session, or 0 until it has started.
	program   atomic.Int64
	pretended map[hookPath]bool
	onKill    func()
}

type hookPath struct {
	hook int
	path string
}

// An action is what a system call does.
type action int

const (
	opens action = iota
	looks
	lists
	makesDir
	removes
	changes
	changesMode
	makesSocket
	connects
	leavesGroup
)

// watchedCall is a system call that waits for the watch.
type watchedCall struct {
	number uint32
	action action
	paths  []pathArg
}

// pathArg has the positions of a directory's descriptor and of a name among a call's arguments.
type pathArg struct{ dir, name int }

const none = -1

var (
	plain = []pathArg{{none, 0}}
	at    = []pathArg{{0, 1}}
	twoAt = []pathArg{{0, 1}, {2, 3}}
)

// watchedCalls must have none that Go makes between fork and exec, where a wait can hold up the watch itself.
func watchedCalls() []watchedCall {
	return append([]watchedCall{
		{unix.SYS_OPENAT, opens, at},
		{unix.SYS_NEWFSTATAT, looks, at},
		{unix.SYS_STATX, looks, at},
		{unix.SYS_FACCESSAT, looks, at},
		{unix.SYS_FACCESSAT2, looks, at},
		{unix.SYS_CHDIR, looks, plain},
		{unix.SYS_GETDENTS64, lists, []pathArg{{0, none}}},
		{unix.SYS_MKDIRAT, makesDir, at},
		{unix.SYS_UNLINKAT, removes, at},
		{unix.SYS_TRUNCATE, changes, plain},
		{unix.SYS_MKNODAT, changes, at},
		{unix.SYS_SYMLINKAT, changes, []pathArg{{1, 2}}},
		{unix.SYS_LINKAT, changes, twoAt},
		{unix.SYS_RENAMEAT, changes, twoAt},
		{unix.SYS_RENAMEAT2, changes, twoAt},
		{unix.SYS_FCHMODAT, changesMode, nil},
		{unix.SYS_SOCKET, makesSocket, nil},
		{unix.SYS_CONNECT, connects, nil},
		{unix.SYS_BIND, connects, nil},
		{unix.SYS_SETPGID, leavesGroup, nil},
	}, legacyWatchedCalls...)
}

// serve answers the listener's calls until no jailed process is left.
func (w *watch) serve(listener int) {
	defer unix.Close(listener)
	calls := watchedCalls()
	ours, _ := unix.Getsid(0)
	for n := range notifications(listener) {
		call := calls[slices.IndexFunc(calls, func(call watchedCall) bool { return call.number == n.number })]
		session, err := unix.Getsid(int(n.thread))
		program := int(w.program.Load())
		if err != nil || program == 0 || session == program || session == ours {
			n.answer(listener, unwatched(call.action), nil)
			continue
		}
		sessions := lineage(session, program)
		reply := w.decide(n, call, sessions[0])
		if reply == killed && w.onKill != nil {
			w.onKill()
		}
		n.answer(listener, reply, sessions)
	}
}

// lineage returns a hook's session, and then each one that leads from it to the given one. Mostly they are the same.
func lineage(session, program int) []int {
	sessions := []int{session}
	for {
		above, err := unix.Getsid(parentOf(sessions[0]))
		if err != nil || slices.Contains(sessions, above) {
			return []int{session} // It is an orphan, and what stands above it is outside the jail.
		}
		if above == program {
			return sessions
		}
		sessions = slices.Insert(sessions, 0, above)
	}
}

// parentOf returns none for a process that has no parent, or has ended.
func parentOf(process int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process))
	_, field, _ := strings.Cut(string(status), "\nPPid:")
	var parent int
	_, _ = fmt.Sscan(field, &parent)
	return cmp.Or(parent, none)
}

// unwatched is what the filter would answer without a watch.
func unwatched(action action) reply {
	switch action {
	case makesSocket:
		return refused
	case changesMode:
		return skipped
	}
	return goOn
}

func (w *watch) decide(n *notification, call watchedCall, hook int) reply {
	switch call.action {
	case leavesGroup:
		// So a session stays one process group, which one signal ends.
		return skipped
	case changesMode:
		return killed
	case makesSocket:
		// The C library asks a name service at a Unix socket, which is seldom there. Only connect tells which is meant.
		if n.args[0] == unix.AF_UNIX {
			return emptyFile
		}
		return killed
	case connects:
		path := n.socketPath()
		if filepath.IsAbs(path) && !exists(path) {
			return refused
		}
		return killed
	}

	for _, arg := range call.paths {
		path, err := n.path(arg)
		if err != nil {
			return killed
		}
		reply := w.decideOnFile(call.action, hookPath{hook, path}, n.args[arg.name+1])
		if reply != goOn {
			return reply
		}
	}
	return goOn
}

// decideOnFile lets a call go on if it ends in the jail as it would outside. The flags are those of an open.
func (w *watch) decideOnFile(action action, file hookPath, flags uint64) reply {
	if action == opens && flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY {
		action = looks
	}
	isPretended := w.pretended[file]
	switch {
	case action == lists && w.pretended[file.listing()], action == looks && isPretended:
		return killed
	case action == lists, action == looks, w.isExempt(file.path):
		return goOn
	case action == changes, action == removes && (isPretended || exists(file.path)):
		return killed
	case action == removes:
		return goOn
	}

	// What is left is to make a directory, or to open a file for writing.
	info, err := os.Stat(file.path)
	isNew := err != nil && !isPretended
	mustBeNew := action == makesDir || flags&unix.O_EXCL != 0
	mayBeNew := action == makesDir || flags&unix.O_CREAT != 0
	parent := filepath.Dir(file.path)
	switch {
	case isNew && (!mayBeNew || !isWritable(parent) && !w.pretended[hookPath{file.hook, parent}]):
		return goOn
	case err == nil && (mustBeNew || !isWritable(file.path)):
		return goOn
	case action == opens && (flags&unix.O_ACCMODE != unix.O_WRONLY || err == nil && !info.Mode().IsRegular()):
		return killed
	}
	w.pretended[file] = true
	w.pretended[hookPath{file.hook, parent}.listing()] = true
	if action == makesDir {
		return skipped
	}
	return emptyFile
}

// listing stands for the names in a directory.
func (p hookPath) listing() hookPath { return hookPath{p.hook, p.path + "/"} }

// isExempt is true of the scratch directory, and of what a job that has no terminal cannot write either.
func (w *watch) isExempt(path string) bool {
	return isOwnStream(path) || path == os.DevNull || path == "/dev/tty" || strings.HasPrefix(path+"/", w.scratch+"/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isWritable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
