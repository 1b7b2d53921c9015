//go:build amd64 || arm64

package jail

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is a system call that waits for its answer: the kernel's struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// notifications yields each waiting call, until the last process under the listener's filter is gone.
func notifications(listener int) iter.Seq[*notification] {
	return func(yield func(*notification) bool) {
		for {
			ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
			_, err := unix.Poll(ready, -1)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil || ready[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
				return
			}
			// This fails if a signal has taken the call back.
			var n notification
			if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) == nil && !yield(&n) {
				return
			}
		}
	}
}

// A reply is what becomes of a waiting call.
type reply int

const (
	goOn      reply = iota
	refused         // it fails with EACCES
	skipped         // it does nothing, and succeeds
	emptyFile       // it returns a new file in memory
	emptyDir        // it returns the stand-in of a directory
	killed          // the process groups of its hook are
)

func (n *notification) stillWaits(listener int) bool {
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &n.id) == nil
}

// answer ignores a failure to send, which means that the call no longer waits.
func (n *notification) answer(listener int, reply reply, groups []int) {
	response := struct {
		id, _ uint64
		errno int32
		flags uint32
	}{id: n.id}
	switch reply {
	case goOn:
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case refused:
		response.errno = -int32(unix.EACCES)
	case killed:
		// While the call waits, a group's number cannot have passed to a process outside the jail.
		if n.stillWaits(listener) {
			for _, group := range groups {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
		}
		response.errno = -int32(unix.EACCES)
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response)
}

// answerWith has the call return the file that open gives.
func (n *notification) answerWith(listener int, open func() (int, error)) error {
	file, err := open()
	if err != nil {
		return err
	}
	defer unix.Close(file)
	added := struct {
		id                  uint64
		flags, source, _, _ uint32
	}{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(file)}
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &added)
}

func ioctl[T any](fd int, request uintptr, argument *T) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}

// memory returns what an argument points to, as far as a path can reach.
func (n *notification) memory(arg int) ([]byte, error) {
	content := make([]byte, unix.PathMax)
	if arg == none || n.args[arg] == 0 {
		return content, nil
	}
	file, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.thread))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	count, err := file.ReadAt(content, int64(n.args[arg]))
	if count == 0 {
		return nil, err
	}
	return content, nil
}

// path returns the file that the call names, without symbolic links.
func (n *notification) path(arg pathArg) (string, error) {
	name, err := n.memory(arg.name)
	if err != nil {
		return "", err
	}
	path := unix.ByteSliceToString(name)
	if isOwnStream(path) {
		return path, nil
	}
	if !filepath.IsAbs(path) {
		link := fmt.Sprintf("/proc/%d/cwd", n.thread)
		if arg.dir != none && int32(n.args[arg.dir]) != unix.AT_FDCWD {
			link = fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[arg.dir]))
		}
		dir, _ := os.Readlink(link) // With a bad descriptor the call fails anywhere.
		path = dir + "/" + path
	}
	return physical(path), nil
}

// socketPath returns the path of the Unix socket that a connect names, or "".
func (n *notification) socketPath() string {
	address, err := n.memory(1)
	if err != nil || n.number != unix.SYS_CONNECT || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return ""
	}
	return unix.ByteSliceToString(address[2:max(2, min(uint32(n.args[2]), unix.SizeofSockaddrUnix))])
}

// isOwnStream is true of a path that means another file to each process.
func isOwnStream(path string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	return slices.ContainsFunc([]string{"/dev/std", "/dev/fd/", "/proc/self/fd/"}, starts)
}

// physical resolves the links in as much of the path as exists.
func physical(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(physical(dir), name)
}
