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
// starts. If it writes a file or makes a directory, as for a log, it is told that this worked. If it then reads
// the result, or needs anything else that the jail refuses, it is killed before it learns the answer.
//
// The watch is no wall: Landlock still judges each call that it lets go on.
type watch struct {
	scratch, standIns string
	// program is the jailed program's session, or 0 until it has started.
	program atomic.Int64
	// pretended has the action that seemed to work on each path.
	pretended map[hookPath]action
	sessions  sessions
	onKill    func(need string)
}

type hookPath struct {
	hook int
	path string
}

// An action is what a system call does.
type action int

const (
	opens action = iota
	reads
	looks
	makesDir
	removes
	changes
	changesMode
	makesSocket
	connects
	leavesGroup
)

// on says what a hook that was killed for this action needed to do.
func (a action) on(path string) string {
	switch a {
	case opens:
		return "update " + path
	case reads, looks:
		return "read back " + path
	case removes:
		return "remove " + path
	case changesMode:
		return "chmod " + path
	case makesSocket, connects:
		return "connect to " + cmp.Or(path, "the network")
	}
	return "rename, link or make " + path
}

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
		{unix.SYS_MKDIRAT, makesDir, at},
		{unix.SYS_UNLINKAT, removes, at},
		{unix.SYS_TRUNCATE, changes, plain},
		{unix.SYS_MKNODAT, changes, at},
		{unix.SYS_SYMLINKAT, changes, []pathArg{{1, 2}}},
		{unix.SYS_LINKAT, changes, twoAt},
		{unix.SYS_RENAMEAT, changes, twoAt},
		{unix.SYS_RENAMEAT2, changes, twoAt},
		{unix.SYS_FCHMODAT, changesMode, at},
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
		if !w.sessions.add(session, func() bool { return n.stillWaits(listener) }) {
			n.answer(listener, killed, []int{session})
			continue
		}
		w.answer(listener, n, call, lineage(session, program))
	}
}

func (w *watch) answer(listener int, n *notification, call watchedCall, sessions []int) {
	if call.action == opens && n.args[call.paths[0].name+1]&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY {
		call.action = reads
	}
	reply, path := w.decide(n, call, sessions[0])
	if reply == emptyFile || reply == emptyDir {
		if n.answerWith(listener, func() (int, error) { return w.openEmpty(reply, path) }) == nil {
			return
		}
		reply = killed
	}
	if reply == killed {
		w.onKill(call.action.on(path))
	}
	n.answer(listener, reply, sessions)
}

// openEmpty opens what stands in for a path. `mkdir -p` opens each directory that it makes, to make the next in it.
func (w *watch) openEmpty(kind reply, path string) (int, error) {
	if kind == emptyFile {
		return unix.MemfdCreate("pretended", unix.MFD_CLOEXEC)
	}
	standIn := filepath.Join(w.standIns, filepath.Clean("/"+path))
	_ = os.MkdirAll(standIn, 0o700) // The open shows a failure.
	return unix.Open(standIn, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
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

// decide also returns the path that the reply is about, if there is one.
func (w *watch) decide(n *notification, call watchedCall, hook int) (reply, string) {
	switch call.action {
	case leavesGroup:
		// So a session stays one process group, which one signal ends.
		return skipped, ""
	case makesSocket:
		// The C library asks a name service at a Unix socket, which is seldom there. Only connect tells which is meant.
		if n.args[0] == unix.AF_UNIX {
			return emptyFile, ""
		}
		return killed, ""
	case connects:
		path := n.socketPath()
		if filepath.IsAbs(path) && !exists(path) {
			return refused, path
		}
		return killed, path
	}

	for _, arg := range call.paths {
		path, err := n.path(arg)
		if err != nil {
			return killed, "a file"
		}
		if rest, ok := strings.CutPrefix(path, w.standIns+"/"); ok {
			path = "/" + rest
		}
		reply := w.decideOnFile(call.action, hookPath{hook, path}, n.args[arg.name+1])
		if reply != goOn {
			return reply, path
		}
	}
	return goOn, ""
}

// decideOnFile lets a call go on if it ends in the jail as it would outside. The flags are those of an open.
func (w *watch) decideOnFile(action action, file hookPath, flags uint64) reply {
	pretence, isPretended := w.pretended[file]
	switch {
	case action == reads && pretence == makesDir:
		return emptyDir
	// A look at a file that was there before gets an old size and time, which matter to few. Git looks at every file.
	case action == reads && isPretended, action == looks && isPretended && !exists(file.path), action == changesMode:
		return killed
	case action == reads, action == looks, w.isExempt(file.path):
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
	case isNew && (!mayBeNew || !isWritable(parent) && w.pretended[hookPath{file.hook, parent}] != makesDir):
		return goOn
	case err == nil && (mustBeNew || !isWritable(file.path)):
		return goOn
	case err == nil && !isPretended && flags&(unix.O_ACCMODE|unix.O_TRUNC) == unix.O_RDONLY:
		return goOn // As flock opens its file.
	case action == opens && !isNew && flags&unix.O_ACCMODE != unix.O_WRONLY, err == nil && !info.Mode().IsRegular():
		return killed
	}
	w.pretended[file] = action
	if action == makesDir {
		return skipped
	}
	return emptyFile
}

// isExempt is true of the scratch directory, and of what a job that has no terminal cannot write either.
func (w *watch) isExempt(path string) bool {
	return isOwnStream(path) || path == os.DevNull || path == "/dev/tty" || strings.HasPrefix(path+"/", w.scratch+"/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isWritable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
