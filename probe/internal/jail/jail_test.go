package jail

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// attempts are what the jailed copy of this test program tries, each on something that the test has set up.
func attempts(dir string, ports []string) map[string]error {
	file := filepath.Join(dir, "file")
	dial := func(network, address string) error {
		_, err := net.Dial(network, address)
		return err
	}
	_, readErr := os.ReadFile(file)
	// These two report success, and do nothing.
	_ = os.Chmod(file, 0o777)
	_ = os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0))
	return map[string]error{
		"read":      readErr,
		"scratch":   os.WriteFile(filepath.Join(dir, "scratch", "new"), nil, 0o600),
		"null":      os.WriteFile(os.DevNull, nil, 0o600),
		"port":      dial("tcp", ports[0]),
		"create":    os.WriteFile(filepath.Join(dir, "new"), nil, 0o600),
		"overwrite": os.WriteFile(file, nil, 0o600),
		"truncate":  os.Truncate(file, 0),
		"remove":    os.Remove(file),
		"link":      os.Link(file, filepath.Join(dir, "scratch", "link")),
		"move":      os.Rename(file, filepath.Join(dir, "scratch", "moved")),
		"mkdir":     os.Mkdir(filepath.Join(dir, "dir"), 0o700),
		"execute":   exec.Command("/bin/true").Run(),
		"otherPort": dial("tcp", ports[1]),
		"udp":       dial("udp", ports[0]),
		"unix":      dial("unix", filepath.Join(dir, "socket")),
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "jailed" {
		m.Run()
		return
	}
	results := attempts(os.Args[2], os.Args[3:])
	for _, name := range strings.Fields("read scratch null port") {
		if results[name] != nil {
			fmt.Println(name, "failed:", results[name])
		}
		delete(results, name)
	}
	for name, err := range results {
		if err == nil {
			fmt.Println(name, "succeeded")
		}
	}
	fmt.Print("done")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t *testing.T, network, address string) net.Addr {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr()
}

func TestTheJailHoldsTheChildAndNotItsParent(t *testing.T) {
	if err := Available(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(0, os.Mkdir(filepath.Join(dir, "scratch"), 0o700))
	must(0, os.WriteFile(file, []byte("kept"), 0o600))
	before := must(os.Stat(file))
	open, closed := listen(t, "tcp4", "127.0.0.1:0"), listen(t, "tcp4", "127.0.0.1:0")
	listen(t, "unix", filepath.Join(dir, "socket"))

	self := must(os.Executable())
	limits := Limits{Scratch: filepath.Join(dir, "scratch"), Port: open.(*net.TCPAddr).AddrPort().Port(), Program: self}
	for round := range 20 {
		// A watch changes nothing for the program itself.
		want := "done"
		if round >= 10 {
			limits.WatchHooks, limits.Program, want = true, "", "execute succeeded\ndone"
		}
		var out strings.Builder
		cmd := exec.Command(self, "jailed", dir, open.String(), closed.String())
		cmd.Stdout = &out
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		endHooks := must(Start(cmd, limits))
		must(0, cmd.Wait())
		endHooks()
		if out.String() != want {
			t.Fatal(out.String())
		}
		must(0, os.WriteFile(filepath.Join(dir, "by the parent"), nil, 0o600))
	}

	after := must(os.Stat(file))
	if after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) || after.Size() != before.Size() {
		t.Fatalf("the file changed: %v", after)
	}
	// The thread that leads the process is the one that would outlive its goroutine.
	status := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", syscall.Getpid()))))
	if filters(status) != filters(startStatus) {
		t.Fatalf("the main thread is filtered:\n%s", status)
	}
}

var startStatus = func() string {
	status, _ := os.ReadFile("/proc/self/status")
	return string(status)
}()

func filters(status string) string {
	_, rest, _ := strings.Cut(status, "Seccomp_filters:")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}
