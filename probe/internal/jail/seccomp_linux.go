//go:build amd64 || arm64

package jail

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// metadataCalls change a file's mode, owner, times or attributes, which Landlock does not limit.
var metadataCalls = append([]uint32{
	unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
	unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
	unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
}, legacyMetadataCalls...)

// Offsets in the kernel's struct seccomp_data.
const (
	numberField   = 0
	archField     = 4
	familyField   = 16
	typeField     = 24
	protocolField = 32
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// skip reports success, so that a script goes on as it would outside.
	skip   = unix.SECCOMP_RET_ERRNO
	notify = unix.SECCOMP_RET_USER_NOTIF

	x32Bit         = 0x40000000
	socketTypeMask = 0xf
)

type instructions = []unix.SockFilter

// filterSystemCalls closes, for this thread and its children, two doors that Landlock leaves open:
// sockets other than TCP, and changes to the metadata of files. The listener is for the watch, if there is one.
func filterSystemCalls(isWatched bool) (listener int, err error) {
	filter := slices.Concat(
		load(archField), unless(auditArch, absent),
		load(numberField), when(unix.BPF_JGE, x32Bit, absent), when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, absent),
	)
	// Without this flag, some kernels slow the process down with a mitigation.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	otherSocket := refuse
	if isWatched {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		otherSocket = notify
		// Programs fall back on openat, whose flags the watch can read.
		filter = append(filter, when(unix.BPF_JEQ, unix.SYS_OPENAT2, absent)...)
		for _, call := range watchedCalls() {
			if call.action != makesSocket {
				filter = append(filter, when(unix.BPF_JEQ, call.number, notify)...)
			}
		}
	}
	for _, number := range metadataCalls {
		filter = append(filter, when(unix.BPF_JEQ, number, skip)...)
	}
	filter = slices.Concat(filter,
		unless(unix.SYS_SOCKET, allow),
		load(familyField), unless(unix.AF_INET, otherSocket),
		load(typeField), mask(socketTypeMask), unless(unix.SOCK_STREAM, otherSocket),
		load(protocolField), when(unix.BPF_JEQ, 0, allow), when(unix.BPF_JEQ, unix.IPPROTO_TCP, allow),
		instructions{answer(otherSocket)},
	)

	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(program)))
	runtime.KeepAlive(filter)
	if errno == unix.EBUSY {
		return 0, errors.New("this container already intercepts system calls, so no hook can be watched; " +
			"leave out --run-hooks")
	}
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

func load(field uint32) instructions {
	return instructions{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: field}}
}

func mask(bits uint32) instructions {
	return instructions{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

// when gives the result if the loaded field compares so with the value.
func when(compare uint16, value, result uint32) instructions {
	return instructions{{Code: unix.BPF_JMP | compare | unix.BPF_K, K: value, Jf: 1}, answer(result)}
}

// unless gives the result if the loaded field is not the value.
func unless(value, result uint32) instructions {
	return instructions{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1}, answer(result)}
}

func answer(result uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: result}
}
