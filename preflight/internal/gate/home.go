package gate

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"claude-preflight/preflight/internal/source"
)

// Accounts are the ways to learn whose a home is. No one of them knows every account.
type Accounts struct {
	// ByHome has those in /etc/passwd, from [ParsePasswd].
	ByHome map[string]*user.User
	// Lookup asks the system's user database, which on macOS is not that file.
	Lookup func(uid string) (*user.User, error)
	// SudoUID and SudoGID are those of the user who ran sudo, who may be known only to a directory server.
	SudoUID, SudoGID string
}

const rootUID = "0"

// ForeignHome refuses, for root, a config in another account's home.
// A home that merely belongs to another uid is let through, as a CI container mounts one for root.
func (a Accounts) ForeignHome(config, home string) error {
	home = source.Physical(home)
	isNearest := true // No folder below dir exists yet, so root's files would land in this one.
	for dir := source.Physical(filepath.Dir(config)); dir != "/"; dir = filepath.Dir(dir) {
		owner := ownerOf(dir)
		account, isListed := a.ByHome[dir]
		if !isListed {
			account = a.livingIn(dir, owner)
		}
		switch {
		// System accounts name folders such as /var/www or /bin without owning them.
		case account != nil && account.Uid != rootUID && (dir == home || owner == account.Uid):
			return takeoverError(account.Username+"'s home", config, account.Username)
		case a.isSudoUser(owner) && (dir == home || isNearest):
			return takeoverError("a folder of the user who ran sudo", config, owner+":"+cmp.Or(a.SudoGID, owner))
		}
		isNearest = isNearest && owner == ""
	}
	return nil
}

func takeoverError(place, config, account string) error {
	return fmt.Errorf("refusing to run as root in %s: claude would take over %s. Pass --user %s", place, config, account)
}

func (a Accounts) isSudoUser(uid string) bool { return uid != "" && uid != rootUID && uid == a.SudoUID }

// ParsePasswd returns the accounts by their homes. One that several share goes to root, or else to the first.
func ParsePasswd(text string) map[string]*user.User {
	accounts := map[string]*user.User{}
	for line := range strings.Lines(text) {
		fields := strings.Split(line, ":")
		if len(fields) < 7 || fields[2] == "" || !filepath.IsAbs(fields[5]) {
			continue
		}
		home := source.Physical(filepath.Clean(fields[5]))
		if accounts[home] == nil || fields[2] == rootUID {
			accounts[home] = &user.User{Username: fields[0], Uid: fields[2]}
		}
	}
	return accounts
}

// livingIn returns the owner's account if dir is its home.
func (a Accounts) livingIn(dir, owner string) *user.User {
	if owner == "" || owner == rootUID {
		return nil
	}
	account, err := a.Lookup(owner)
	if err != nil || !filepath.IsAbs(account.HomeDir) || source.Physical(filepath.Clean(account.HomeDir)) != dir {
		return nil
	}
	return account
}

// ownerOf returns a uid, or "" if there is nothing at path.
func ownerOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid))
}
