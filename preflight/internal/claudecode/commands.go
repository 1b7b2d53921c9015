package claudecode

import "strings"

// What claude checks in a shell command, beyond the rule that matches it.
var (
	// ReadingCommands may name only paths in the job's directories, whatever Bash rule allows them.
	ReadingCommands = strings.Fields(`cd ls find cat head tail sort uniq wc cut paste column tr file stat diff
		awk strings hexdump od base64 nl grep rg jq sha256sum sha1sum md5sum`)
	// WritingCommands may not name a protected path or a glob either, nor follow a cd.
	WritingCommands = strings.Fields("mkdir touch rm rmdir mv cp sed tee")
	// PatternCommands are those of both kinds whose first operand is a pattern or a program, not a path.
	PatternCommands = strings.Fields("awk grep rg jq sed tr")
	// FlaglessCommands ask whenever they have a flag.
	FlaglessCommands = strings.Fields("mv cp")
	// FreeCommands need no rule in their usual forms.
	FreeCommands = strings.Fields("cd ls cat echo pwd head tail grep wc which diff stat du sort uniq true")
	// FreeGitCommands are the same for git.
	FreeGitCommands = strings.Fields("status log diff show")
)

// MaxProjectName is how much of a directory's name stands in the name of its folder of transcripts.
// A longer one is cut there, and a hash is added.
const MaxProjectName = 200
