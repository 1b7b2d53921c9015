package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

// becomeUser gives up root for good, and points HOME, USER and LOGNAME at the account.
// A uid with no account keeps HOME as it is.
func becomeUser(spec string) error {
	name, group, hasGroup := strings.Cut(spec, ":")
	account, err := findAccount(name)
	if err != nil {
		return fmt.Errorf("--user: there is no account %q; create it, or give a uid", name)
	}
	groupIDs := []string{account.Gid}
	if hasGroup {
		if groupIDs[0] = group; !isNumber(group) {
			found, err := user.LookupGroup(group)
			if err != nil {
				return fmt.Errorf("--user: there is no group %q; create it, or give a gid", group)
			}
			groupIDs[0] = found.Gid
		}
	} else if account.Username != "" {
		others, _ := account.GroupIds() // Without them the account can only do less.
		groupIDs = append(groupIDs, others...)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gids := make([]int, len(groupIDs))
	for i, id := range groupIDs {
		gids[i], _ = strconv.Atoi(id)
	}

	if os.Geteuid() == 0 || os.Geteuid() != uid {
		if err := errors.Join(syscall.Setgroups(gids), syscall.Setgid(gids[0]), syscall.Setuid(uid)); err != nil {
			return fmt.Errorf("--user: cannot become %s, which only root can; run as root, or as that account", spec)
		}
	}
	if account.Username == "" {
		return errors.Join(os.Unsetenv("USER"), os.Unsetenv("LOGNAME"))
	}
	return errors.Join(os.Setenv("HOME", account.HomeDir), os.Setenv("USER", account.Username), os.Setenv("LOGNAME", account.Username))
}

// ensureHome gives a uid with no account the HOME that Docker would, since claude crashes without any.
// It is only right when CMD follows, and so gets the same.
func ensureHome() error {
	if os.Getenv("HOME") != "" {
		return nil
	}
	if _, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		return nil
	}
	return os.Setenv("HOME", "/")
}

func findAccount(name string) (*user.User, error) {
	if !isNumber(name) {
		return user.Lookup(name)
	}
	if account, err := user.LookupId(name); err == nil {
		return account, nil
	}
	return &user.User{Uid: name, Gid: name}, nil
}

// isNumber leaves out 2^32-1, which the kernel takes to mean "no change".
func isNumber(text string) bool {
	n, err := strconv.ParseUint(text, 10, 32)
	return err == nil && n != 1<<32-1
}
