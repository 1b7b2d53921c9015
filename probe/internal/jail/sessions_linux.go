//go:build amd64 || arm64

package jail

import (
	"sync"

	"golang.org/x/sys/unix"
)

// sessions are those that the watch has seen. Each is one process group.
type sessions struct {
	mutex sync.Mutex
	// leaders has a pidfd for each. Unlike a number, that never passes to a process outside the jail.
	leaders  map[int]int
	hasEnded bool
}

// add remembers the session of a waiting call. It returns false if the sessions have already been ended.
func (s *sessions) add(session int, stillWaits func() bool) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, isKnown := s.leaders[session]; isKnown || s.hasEnded {
		return !s.hasEnded
	}
	leader, err := unix.PidfdOpen(session, 0)
	switch {
	case err != nil:
	case stillWaits():
		s.leaders[session] = leader
	default:
		_ = unix.Close(leader)
	}
	return true
}

func (s *sessions) end() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	const wholeGroup = 4 // PIDFD_SIGNAL_PROCESS_GROUP
	for session, leader := range s.leaders {
		// Before Linux 6.9 only a number names a group, and it is ours for certain only while the leader lives.
		err := unix.PidfdSendSignal(leader, unix.SIGKILL, nil, wholeGroup)
		if err != nil && unix.PidfdSendSignal(leader, 0, nil, 0) == nil {
			_ = unix.Kill(-session, unix.SIGKILL)
		}
		_ = unix.Close(leader)
	}
	s.leaders, s.hasEnded = nil, true
}
