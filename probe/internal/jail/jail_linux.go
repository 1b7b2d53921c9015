//go:build amd64 || arm64

package jail

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// neededABI is the first Landlock that limits TCP.
const neededABI = 4

// Available returns an error that says what this system lacks, or nil.
func Available() error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("the kernel or the container offers no Landlock: %w", err)
	}
	if abi < neededABI {
		return fmt.Errorf("this kernel has Landlock ABI %d", abi)
	}
	return nil
}

// Start starts cmd in the jail. The calling program stays as free as it was.
func Start(cmd *exec.Cmd, limits Limits) error {
	if err := Available(); err != nil {
		return err
	}
	// Best effort only adds what came after the needed ABI: device ioctls, and the signal and socket scopes.
	ruleset, flags, err := landlock.V6.BestEffort().NewRulesetFD(limits.rules()...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)

	return onDiscardedThread(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return fmt.Errorf("no_new_privs: %w", err)
		}
		if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
		if err := filterSystemCalls(); err != nil {
			return fmt.Errorf("seccomp: %w", err)
		}
		return cmd.Start()
	})
}

func (l Limits) rules() []landlock.Rule {
	programs := []string{"/"}
	if l.Program != "" {
		programs = append(loaderOf(l.Program), l.Program)
	}
	const read = ll.AccessFSReadFile | ll.AccessFSReadDir
	const write = ll.AccessFSWriteFile | ll.AccessFSTruncate
	const change = ll.AccessFSMakeReg | ll.AccessFSMakeDir | ll.AccessFSMakeSym | ll.AccessFSMakeFifo |
		ll.AccessFSRemoveFile | ll.AccessFSRemoveDir | ll.AccessFSRefer
	return []landlock.Rule{
		landlock.PathAccess(read, "/"),
		landlock.PathAccess(ll.AccessFSExecute, programs...),
		landlock.PathAccess(write|change, l.Scratch),
		landlock.PathAccess(write, os.DevNull),
		landlock.ConnectTCP(l.Port),
	}
}

// loaderOf returns the dynamic loader that the program names, if it names one.
func loaderOf(program string) []string {
	file, err := elf.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
			return []string{strings.TrimRight(string(name), "\x00")}
		}
	}
	return nil
}

// onDiscardedThread runs work on a thread that ends with it, so that what work does to its thread goes no further.
func onDiscardedThread(work func() error) error {
	done := make(chan error, 1)
	go func() {
		// Go ends the thread of a goroutine that returns while locked.
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			done <- work()
			return
		}
		// The main thread never ends. While it is held here, the next goroutine gets another.
		defer runtime.UnlockOSThread()
		done <- onDiscardedThread(work)
	}()
	return <-done
}
