// Package jail starts a process that can read everything, and change next to nothing.
package jail

// Limits say what a jailed process and its children may do besides reading.
type Limits struct {
	// Scratch is the one directory that they may write.
	Scratch string
	// Port is the one TCP port that they may connect to.
	Port uint16
	// Program is the one executable that they may start, with its loader. If it is empty they may start any.
	Program string
	// WatchHooks keeps each session that the process starts from acting on a refusal of the jail's: such a session
	// is told that a write has worked, or is killed. It needs a process with a session of its own, and no Program.
	WatchHooks bool
	// StandIns is where the watch keeps an empty directory for each that a session only seemed to make.
	// It must lie outside Scratch.
	StandIns string
	// OnKill is called before the watch kills a session, with what that needed to do, such as "remove /a/b".
	OnKill func(need string)
}
