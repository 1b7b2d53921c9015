package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/probe"
)

// Command is the job's command line, seen through its wrappers. It is the zero value if there is none.
type Command struct {
	// Program is the innermost program that is known, as written, and Args are its arguments.
	Program string
	Args    []string
	// IsClaude is true if Program is Claude Code. Otherwise we cannot tell how claude will be started.
	IsClaude bool
	// IsWrapped is true if Program is not the first word.
	IsWrapped bool
	// Package is the npm package, with any version, from which npx takes the program.
	Package string
	// Env is what Program gets.
	Env []string
	// Dir is where a wrapper moves to. It is empty if none does.
	Dir string
	// IsRedirected is true if a wrapper takes Program's output away from any terminal.
	IsRedirected bool
	// IsUnclear is true if tini lacks its "--". It then takes Program's flags for its own, unless it is built with musl.
	IsUnclear bool
	// RunsBashEnv is true if a bash on the way first runs the file in BASH_ENV, which can change any variable.
	RunsBashEnv bool

	argv    []string
	replace func(text string) []string
}

// A word knows its place in the whole command line, however deep in a shell script it stands.
type word struct {
	text string
	// replace returns the command line with other text for this word. It is nil if that cannot be done.
	replace func(text string) []string
}

func (w word) isOption() bool { return strings.HasPrefix(w.text, "-") }

// maxWrappers bounds the work on a command line, and is far more than anyone nests.
const maxWrappers = 32

// Unwrap finds what a command line starts. Claude is a further path that counts as Claude Code.
func Unwrap(argv, env []string, claude string) Command {
	c := Command{Env: env, argv: argv}
	words := wordsOf(argv)
	for depth := 0; len(words) > 0 && depth <= maxWrappers; depth++ {
		c.Program, c.Args = words[0].text, textsOf(words[1:])
		c.replace = words[0].replace
		c.IsWrapped = depth > 0
		c.IsClaude = c.Package != "" || c.namesClaude(claude)
		if c.IsClaude {
			return c
		}
		words = c.enter(words)
	}
	// A program that gets an emptied environment may well fill it again.
	for _, name := range []string{"HOME", "PATH"} {
		if value := probe.Getenv(env, name); value != "" && probe.Getenv(c.Env, name) == "" {
			c.Env = slices.Concat(c.Env, []string{name + "=" + value})
		}
	}
	return c
}

// With returns the command line with this path in the place of Program.
func (c Command) With(path string) []string {
	if c.replace == nil || c.Package != "" {
		return c.argv
	}
	return c.replace(path)
}

// Path returns the file that Program names, or "" if it is not on the PATH.
func (c Command) Path() string {
	switch {
	case !strings.Contains(c.Program, "/"):
		return c.lookPath(c.Program)
	case c.Dir != "" && !filepath.IsAbs(c.Program):
		return c.Dir + "/" + c.Program
	}
	return c.Program
}

func (c Command) lookPath(name string) string {
	return probe.LookPath(name, probe.Getenv(c.Env, "PATH"))
}

func (c Command) namesClaude(other string) bool {
	if other != "" && !strings.Contains(other, "/") {
		other = c.lookPath(other)
	}
	path := c.Path()
	return filepath.Base(c.Program) == "claude" || IsSameFile(path, other) || IsSameFile(path, c.lookPath("claude"))
}

// enter applies the wrapper that the words start with, and returns what it starts, or nil if it is none.
func (c *Command) enter(words []word) []word {
	name := filepath.Base(c.Program)
	wrapper, isWrapper := wrappers[name]
	isOwnScript := name != c.Program && !filepath.IsAbs(c.Program)
	if !isWrapper || isOwnScript {
		return nil
	}
	options, rest, ok := wrapper.split(words[1:])
	switch {
	case !ok:
		return nil
	case name == "env":
		return c.enterEnv(options, rest)
	case name == "npx":
		return c.enterNpx(options, rest)
	case name == "nohup":
		c.IsRedirected = true
	case wrapper == posixShell:
		c.RunsBashEnv = c.RunsBashEnv || name == "bash" && probe.Getenv(c.Env, "BASH_ENV") != ""
		return c.enterShell(options, rest)
	case wrapper == tini && words[len(words)-len(rest)-1].text != "--":
		return c.enterTini(rest)
	}
	return rest
}

// enterTini is for a tini whose options have not ended. It looks for more of them, up to a "--" that it removes.
func (c *Command) enterTini(rest []word) []word {
	i := slices.IndexFunc(rest, word.isOption)
	if i >= 0 && rest[i].text == "--" {
		return slices.Concat(rest[:i], rest[i+1:])
	}
	c.IsUnclear = c.IsUnclear || i >= 0
	return rest
}

func (c *Command) enterEnv(options []option, rest []word) []word {
	from := c.Dir
	c.Env = slices.Clone(c.Env)
	for _, o := range options {
		switch o.name {
		case "-", "-i", "--ignore-environment":
			c.Env = nil
		case "-u", "--unset":
			c.Env = slices.DeleteFunc(c.Env, sets(o.value))
		case "-C", "--chdir":
			c.Dir = o.value
			if from != "" && !filepath.IsAbs(o.value) {
				c.Dir = from + "/" + o.value
			}
		}
	}
	for len(rest) > 0 && strings.Contains(rest[0].text, "=") {
		c.Env = append(c.Env, rest[0].text)
		rest = rest[1:]
	}
	return rest
}

func (c *Command) enterNpx(options []option, rest []word) []word {
	named := rest[0].text
	if named == "claude" {
		named = claudecode.Package
		for _, o := range options {
			if o.value != "" {
				named = o.value
			}
		}
	}
	if named != claudecode.Package && !strings.HasPrefix(named, claudecode.Package+"@") {
		return nil
	}
	c.Package = named
	return rest
}

// sets returns a test for the entries of an environment that set this variable.
func sets(name string) func(entry string) bool {
	return func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
}

func wordsOf(argv []string) (words []word) {
	for i, text := range argv {
		replace := func(text string) []string { return slices.Replace(slices.Clone(argv), i, i+1, text) }
		words = append(words, word{text, replace})
	}
	return words
}

func textsOf(words []word) (texts []string) {
	for _, w := range words {
		texts = append(texts, w.text)
	}
	return texts
}

// IsSameFile reports whether both paths lead to one file or directory.
func IsSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
