package ledger

import (
	"context"
	"fmt"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

// Prove draws up the ledger from what the real claude loads. That takes one start, and more only
// for a file that the first cannot speak for or to explain a loss.
func Prove(ctx context.Context, p *project.Project, claude *Witness) (*Ledger, error) {
	t := trial{Ledger: open(p), project: p, claude: claude}
	policy := managedValue(p, claudecode.RulesOnlyKey)
	mayBeRulesOnly := policy != nil && !policy.Is(jsontree.False)

	// An answer is remembered, so it is read where it is needed.
	var early task.Group
	defer func() { _ = early.Wait() }()
	for _, account := range t.Accounts {
		if !mayBeRulesOnly && account.canBeCopied() && !account.Unread() && !account.showsInLog() {
			early.Go(func() error {
				_, err := claude.accepts(ctx, account.File)
				return err
			})
		}
	}
	said, err := claude.Probe(ctx, probe.Request{Dir: p.Dir, Flags: p.Flags, Settings: t.flagPermissions()})
	if err != nil {
		return nil, err
	}
	t.Said, t.pairing, t.rulesOnly = &said, pair(t.Accounts, said.Log), !said.Log.Understood
	if t.rulesOnly && (!mayBeRulesOnly || !t.policyIsListed()) {
		return nil, probe.ErrLogNotUnderstood
	}

	var files task.Group
	for _, account := range t.Accounts {
		files.Go(func() error { return t.judge(ctx, account) })
	}
	if err := files.Wait(); err != nil {
		return nil, err
	}
	if err := t.settleStrangers(); err != nil {
		return nil, err
	}
	return t.Ledger, nil
}

type trial struct {
	*Ledger
	pairing
	project   *project.Project
	claude    *Witness
	rulesOnly bool
}

// policyIsListed is the proof of the log's format under a policy that drops the planted rule.
func (t *trial) policyIsListed() bool {
	return len(t.Said.Log.Loaded) > 0 || !slices.ContainsFunc(t.Accounts, func(a *Account) bool {
		return a.Scope == settings.Managed && a.hasRules()
	})
}

func (t *trial) flagPermissions() (permissions probe.Permissions) {
	lists := map[settings.List]*[]string{
		settings.Allow: &permissions.Allow, settings.Ask: &permissions.Ask,
		settings.Deny: &permissions.Deny, settings.Directory: &permissions.Directories,
	}
	for _, account := range t.Accounts {
		if account.Scope != settings.Flag || account.Reach != settings.Read || rejectText(account.File) != nil {
			continue
		}
		for _, row := range account.Rows {
			if row.Node.Is(jsontree.String) {
				*lists[row.List] = append(*lists[row.List], row.Text)
			}
		}
		if mode := account.At("permissions.defaultMode").Str(); slices.Contains(claudecode.SettingsModes, mode) {
			permissions.DefaultMode = mode
		}
	}
	return permissions
}

func (a *Account) hasRules() bool {
	return slices.ContainsFunc(a.Rows, func(row *Row) bool { return row.List != settings.Directory && !row.malformed() })
}

// showsInLog reports whether finding the file's rules in the log proves that claude accepts the file.
// The probe hands over only the rules of a --settings file, so that has to hold nothing else.
func (a *Account) showsInLog() bool {
	if a.Scope != settings.Flag {
		return a.hasRules()
	}
	isRuleList := func(n *jsontree.Node) bool {
		return isStringList(n) && slices.ContainsFunc(settings.Lists, func(l settings.List) bool { return l.Key() == n.Key })
	}
	lists := a.At("permissions").Members()
	return a.hasRules() && len(a.Root.Members()) == 1 && len(slices.DeleteFunc(lists, isRuleList)) == 0
}

// canBeCopied reports whether claude's verdict on a copy in a scratch project holds for the file.
func (a *Account) canBeCopied() bool {
	return a.Scope != settings.Managed && a.Reach != settings.Arguments && rejectText(a.File) == nil && len(a.Root.Members()) > 0
}

func (t *trial) judge(ctx context.Context, a *Account) error {
	proven := t.proven[a.File] && (a.Scope != settings.Flag || a.showsInLog())
	if a.Broken != nil && !a.Unread() && a.Scope != settings.Managed && (proven || t.hasStrangers(a)) {
		return fmt.Errorf("claude loaded rules that seem to come from %s, but %w; make it plain JSON", a.Name, a.Broken)
	}
	if a.Unread() && !proven {
		a.lose(NotRead, nil)
		return nil
	}
	if !proven && a.Reach != settings.Arguments {
		rejection, err := t.rejection(ctx, a)
		if err != nil || rejection != nil {
			a.lose(Discarded, rejection)
			return err
		}
		if a.Reach == settings.Inherited && a.hasRules() && !t.rulesOnly && !t.anyListed(a) && !t.distrusts(a, settings.Allow) {
			a.lose(NotRead, nil)
			return nil
		}
	}
	a.Fate = Loaded
	t.judgeRows(ctx, a)
	return nil
}

// rejection asks claude about a file that left no trace of its own in the log.
func (t *trial) rejection(ctx context.Context, a *Account) (*Rejection, error) {
	known := Reject(a.File)
	switch {
	case a.Scope == settings.Managed && known == nil && a.hasRules() && !t.anyListed(a) && !t.hasStrangers(a):
		// A copy would be judged by stricter rules, so it can only explain.
	case !a.canBeCopied():
		return known, nil
	case t.rulesOnly && known == nil:
		complaints, err := t.claude.diagnose(ctx, a.File)
		return fromDoctor(a.File, complaints), err
	case t.rulesOnly:
	case a.Scope == settings.Project && t.distrusts(a, settings.Allow):
		return nil, nil
	default:
		if accepted, err := t.claude.accepts(ctx, a.File); accepted || err != nil {
			return nil, err
		}
	}
	if known == nil {
		complaints, _ := t.claude.diagnose(ctx, a.File) // The verdict stands without a reason.
		known = fromDoctor(a.File, complaints)
	}
	if known == nil {
		known = &Rejection{Problem: "claude does not say why", Cure: "Run `claude doctor` in this directory."}
	}
	return known, nil
}

func (t *trial) anyListed(a *Account) bool {
	return slices.ContainsFunc(a.Rows, func(row *Row) bool { return t.listed[row] })
}

func (t *trial) hasStrangers(a *Account) bool {
	return slices.ContainsFunc(settings.Lists, func(list settings.List) bool {
		return t.strangers[probe.Group{Source: sources[a.Scope], List: string(list)}] > 0
	})
}

// distrusts reports whether claude said that it holds back this list of this file.
func (t *trial) distrusts(a *Account, list settings.List) bool {
	name := map[settings.Scope]string{settings.Project: "settings.json", settings.Local: "settings.local.json"}[a.Scope]
	return name != "" && slices.ContainsFunc(t.Said.Ignored, func(line string) bool {
		distrust, _ := probe.ParseDistrust(line)
		return distrust.Names("permissions."+list.Key()) && distrust.Names(name)
	})
}
