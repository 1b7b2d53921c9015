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

// assumeAccount acts on --user, and sees to it that CMD has a HOME.
func (a *app) assumeAccount() error {
	if a.User != "" {
		account, err := becomeUser(a.User)
		if err != nil {
			return fmt.Errorf("--user: %w", err)
		}
		a.env = a.env.of(account)
	}
	// claude crashes with neither HOME nor an account. Docker gives such a uid "/", and so do we.
	if len(a.jobCommand) > 0 && a.env.get("HOME") == "" && !hasAccount(os.Getuid()) {
		a.env = a.env.with("HOME", "/")
	}
	return nil
}

// of points HOME, USER and LOGNAME at the account. A uid with no account keeps HOME as it is.
func (e environment) of(account *user.User) environment {
	if account.Username == "" {
		return e.without("USER").without("LOGNAME")
	}
	return e.with("HOME", account.HomeDir).with("USER", account.Username).with("LOGNAME", account.Username)
}

// becomeUser gives up root for good.
func becomeUser(spec string) (*user.User, error) {
	name, group, hasGroup := strings.Cut(spec, ":")
	account, err := findAccount(name)
	if err != nil {
		return nil, fmt.Errorf("there is no account %q; create it, or give a uid", name)
	}
	gids := groupsOf(account)
	if hasGroup {
		gid, err := findGroup(group)
		if err != nil {
			return nil, fmt.Errorf("there is no group %q; create it, or give a gid", group)
		}
		gids = []int{gid}
	}

	uid, _ := strconv.Atoi(account.Uid)
	if uid != 0 && os.Geteuid() == uid {
		return account, nil
	}
	if err := errors.Join(syscall.Setgroups(gids), syscall.Setgid(gids[0]), syscall.Setuid(uid)); err != nil {
		return nil, fmt.Errorf("cannot become %s, which only root can; run as root, or as that account", spec)
	}
	return account, nil
}

func findAccount(name string) (*user.User, error) {
	if !isNumber(name) {
		return user.Lookup(name)
	}
	account, err := user.LookupId(name)
	if err != nil {
		account = &user.User{Uid: name, Gid: name}
	}
	return account, nil
}

func hasAccount(uid int) bool {
	_, err := user.LookupId(strconv.Itoa(uid))
	return err == nil
}

func findGroup(name string) (gid int, err error) {
	if isNumber(name) {
		return strconv.Atoi(name)
	}
	group, err := user.LookupGroup(name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(group.Gid)
}

// groupsOf returns the account's own group first.
func groupsOf(account *user.User) (gids []int) {
	ids := []string{account.Gid}
	if account.Username != "" {
		others, _ := account.GroupIds() // Without them the account can only do less.
		ids = append(ids, others...)
	}
	for _, id := range ids {
		gid, _ := strconv.Atoi(id)
		gids = append(gids, gid)
	}
	return gids
}

// isNumber leaves out 2^32-1, which the kernel takes to mean "no change".
func isNumber(text string) bool {
	n, err := strconv.ParseUint(text, 10, 32)
	return err == nil && n != 1<<32-1
}
