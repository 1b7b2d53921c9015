package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// Evidence is all that was seen of the real claude and the machine.
type Evidence struct {
	Probe probe.Result
	// Answers are about copies of the files for which the probe could not speak.
	Answers map[Question]Answer
	// Directories has the state of each declared additional directory.
	Directories map[*settings.Entry]Directory
}

// Question asks whether claude accepts a copy of a file, or with Doctor what it finds wrong there.
type Question struct {
	File   *settings.File
	Doctor bool
}

// Answer is claude's answer to a question.
type Answer struct {
	Accepted   bool
	Complaints []probe.Complaint
	Err        error
}

// Directory is what became of an additional directory.
type Directory struct {
	// Listed is true if the log has it. Claude leaves out those Inside its working directory.
	Listed, Inside bool
}

// errUnasked ends the work on a file until its open question has an answer.
var errUnasked = errors.New("there is an open question")

// reading is one attempt to square the files with the evidence.
type reading struct {
	*Ledger
	Evidence
	pairing
	// isRulesOnly is true if managed policy drops the rules of all other files.
	isRulesOnly bool
	// unlisted has the rules that look right and are not in the log.
	unlisted []*Row
	open     []Question
}

// Reconcile draws up the ledger from the evidence. If that does not suffice, it returns what to ask next instead.
func Reconcile(files []*settings.File, evidence Evidence) (*Proof, []Question, error) {
	r := reading{Ledger: open(files), Evidence: evidence}
	log := evidence.Probe.Log
	r.Said = &Said{
		StartedInAuto: log.StartedInAuto, RefusedBypass: log.RefusedBypass, ConfigVariables: log.ConfigVariables,
	}
	r.pairing = pair(r.Accounts, log)
	// Such a policy drops the rule that the probe planted too, so its own rules have to show instead.
	r.isRulesOnly = !log.Understood
	if r.isRulesOnly && (!mayBeRulesOnly(files) || !r.isPolicyListed()) {
		return nil, nil, probe.ErrLogNotUnderstood
	}

	for _, account := range r.Accounts {
		if err := r.settleFile(account); err != nil && !errors.Is(err, errUnasked) {
			return nil, nil, err
		}
	}
	if len(r.open) > 0 {
		return nil, r.open, nil
	}
	if err := r.settleRespelt(); err != nil {
		return nil, nil, err
	}
	return r.withLines(evidence.Probe), nil, nil
}

func (r *reading) answer(question Question) Answer {
	answer, isAnswered := r.Answers[question]
	if !isAnswered {
		r.open = append(r.open, question)
		return Answer{Err: errUnasked}
	}
	return answer
}

func mayBeRulesOnly(files []*settings.File) bool {
	setting := rulesOnlySetting(files)
	return setting != nil && !setting.Is(jsontree.False)
}

func (r *reading) isPolicyListed() bool {
	declaresRules := func(a *Account) bool { return a.Scope == settings.Managed && hasRules(a.File) }
	return len(r.Probe.Log.Loaded) > 0 || !slices.ContainsFunc(r.Accounts, declaresRules)
}

// settleFile decides whether claude loads the file, and then what becomes of its entries.
func (r *reading) settleFile(a *Account) error {
	isProven := r.proven[a.File] && (a.Scope != settings.Flag || showsInLog(a.File))
	if a.Broken != nil && !a.Unread() && a.Scope != settings.Managed && (isProven || r.hasUnpaired(a)) {
		return fmt.Errorf("claude loaded rules that seem to come from %s, but %w; make it plain JSON", a.Name, a.Broken)
	}
	if isProven || a.Reach == settings.Arguments {
		return r.settleRows(a)
	}
	if a.Unread() {
		a.markNotRead()
		return nil
	}

	isRejected, err := r.isRejected(a)
	if err != nil {
		return err
	}
	if isRejected {
		a.markDiscarded(r.explainRejection(a))
		return nil
	}
	leftNoTrace := hasRules(a.File) && !r.isRulesOnly && !r.isAnyListed(a) && !r.distrusts(a, settings.Allow)
	if a.Reach == settings.Inherited && leftNoTrace {
		a.markNotRead()
		return nil
	}
	return r.settleRows(a)
}

// isRejected decides about a file that has no rule of its own in the log.
func (r *reading) isRejected(a *Account) (bool, error) {
	isKnownBad := Reject(a.File) != nil
	switch {
	case a.Scope == settings.Managed:
		// A copy would be held to stricter rules than a policy is.
		return isKnownBad || hasRules(a.File) && !r.isAnyListed(a) && !r.hasUnpaired(a), nil
	case !needsCopy(a.File), r.isRulesOnly && isKnownBad:
		return isKnownBad, nil
	case r.isRulesOnly:
		answer := r.answer(Question{File: a.File, Doctor: true})
		return fromDoctor(a.File, answer.Complaints) != nil, answer.Err
	case a.Scope == settings.Project && r.distrusts(a, settings.Allow):
		return false, nil // Claude counted its allow rules, so it has read it.
	}
	answer := r.answer(Question{File: a.File})
	return !answer.Accepted, answer.Err
}

func (r *reading) explainRejection(a *Account) *Rejection {
	known := Reject(a.File)
	if known != nil {
		return known
	}
	// If the doctor fails, the verdict stands without a reason.
	complaints := r.answer(Question{File: a.File, Doctor: true}).Complaints
	unexplained := &Rejection{Problem: "claude does not say why", Cure: "Run `claude doctor` in this directory."}
	return cmp.Or(fromDoctor(a.File, complaints), unexplained)
}

func (r *reading) isAnyListed(a *Account) bool {
	return slices.ContainsFunc(a.Rows, func(row *Row) bool { return r.listed[row] })
}

func (r *reading) hasUnpaired(a *Account) bool {
	return slices.ContainsFunc(settings.Lists, func(list settings.List) bool {
		return r.unpaired[probe.Group{Source: sources[a.Scope], List: string(list)}] > 0
	})
}

// distrusts reports whether claude said that it holds back this list of this file.
func (r *reading) distrusts(a *Account, list settings.List) bool {
	return slices.ContainsFunc(r.Probe.Ignored, func(line string) bool {
		distrust, _ := probe.ParseDistrust(line)
		return distrust.Drops(sources[a.Scope], list.Key())
	})
}

func hasRules(file *settings.File) bool {
	return slices.ContainsFunc(file.Entries, func(e *settings.Entry) bool {
		return e.List != settings.Directory && !e.IsMalformed()
	})
}

// showsInLog reports whether finding the file's rules in the log proves that claude accepts the file.
// The probe hands over only the rules of a --settings file, so that has to hold nothing else.
func showsInLog(file *settings.File) bool {
	if file.Scope != settings.Flag {
		return hasRules(file)
	}
	isRuleList := func(n *jsontree.Node) bool {
		return isStringList(n) && slices.ContainsFunc(settings.Lists, func(l settings.List) bool { return l.Key() == n.Key })
	}
	others := slices.DeleteFunc(file.At("permissions").Members(), isRuleList)
	return hasRules(file) && len(file.Root.Members()) == 1 && len(others) == 0
}

// needsCopy reports whether claude's verdict on a copy in a scratch project would hold for the file, and matter.
func needsCopy(file *settings.File) bool {
	if file.Scope == settings.Managed || file.Reach == settings.Arguments || rejectText(file) != nil {
		return false
	}
	// A job loses nothing with a user's file that only says how things look.
	displayKeys := claudecode.DisplayKeys
	return slices.ContainsFunc(file.Root.Members(), func(member *jsontree.Node) bool {
		return file.Scope != settings.User || !slices.Contains(displayKeys, member.Key)
	})
}
