//go:build amd64 || arm64

package jail

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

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
// Once cmd has ended, endHooks kills what is left of the sessions that were watched.
func Start(cmd *exec.Cmd, limits Limits) (endHooks func(), err error) {
	if err := Available(); err != nil {
		return nil, err
	}
	// Best effort only adds what came after the needed ABI: device ioctls, and the signal and socket scopes.
	ruleset, flags, err := landlock.V6.BestEffort().NewRulesetFD(limits.rules()...)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ruleset)

	hooks := &watch{
		scratch: physical(limits.Scratch), standIns: physical(limits.StandIns),
		pretended: map[hookPath]action{}, sessions: sessions{leaders: map[int]int{}}, onKill: limits.OnKill,
	}
	if limits.WatchHooks {
		enterDirByShell(cmd)
	}
	return hooks.sessions.end, onDiscardedThread(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return fmt.Errorf("no_new_privs: %w", err)
		}
		if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
		listener, err := filterSystemCalls(limits.WatchHooks)
		if err != nil {
			return fmt.Errorf("seccomp: %w", err)
		}
		if !limits.WatchHooks {
			return cmd.Start()
		}

		go hooks.serve(listener)
		if err := cmd.Start(); err != nil {
			return err
		}
		hooks.program.Store(int64(cmd.Process.Pid))
		return nil
	})
}

// enterDirByShell puts off the change of directory until after exec; see watchedCalls.
func enterDirByShell(cmd *exec.Cmd) {
	cmd.Args = append([]string{"sh", "-c", `cd "$0" && exec "$@"`, cmp.Or(cmd.Dir, "."), cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.Dir = ""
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

// loaderOf returns the dynamic loader that a 64-bit program names, if it names one.
// Package debug/elf would add far more to our binary than these few fields do.
func loaderOf(program string) []string {
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	read := func(offset uint64, into any) bool {
		return binary.Read(io.NewSectionReader(file, int64(offset), unix.PathMax), binary.LittleEndian, into) == nil
	}

	var header struct {
		_                     [32]byte
		Segments              uint64
		_                     [14]byte
		SegmentSize, Quantity uint16
	}
	var segment struct {
		Type, _              uint32
		Offset, _, _, Length uint64
	}
	const namesLoader = 3 // PT_INTERP
	read(0, &header)
	for i := range uint64(header.Quantity) {
		if read(header.Segments+i*uint64(header.SegmentSize), &segment) && segment.Type == namesLoader {
			name := make([]byte, min(segment.Length, unix.PathMax))
			read(segment.Offset, name)
			return []string{unix.ByteSliceToString(name)}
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
