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
}
