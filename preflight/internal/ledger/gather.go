package ledger

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

// Claude is where the evidence comes from.
type Claude interface {
	Probe(context.Context, probe.Request) (probe.Result, error)
	Ask(context.Context, Question) Answer
}

// Prove draws up the ledger from what claude loads. That takes one start, and more only
// for a file that the first cannot speak for or to explain a loss.
func Prove(ctx context.Context, claude Claude, request probe.Request, files []*settings.File) (*Proof, error) {
	evidence := Evidence{Answers: map[Question]Answer{}}
	request.Settings = flagPermissions(files)

	var alongside task.Group
	alongside.Go(func() error { return askAll(ctx, claude, foreseenQuestions(files), evidence.Answers) })
	result, err := claude.Probe(ctx, request)
	if errors.Is(err, probe.ErrLogNotUnderstood) {
		err = nil // Reconcile knows when a policy explains that, and fails otherwise.
	}
	if err := errors.Join(err, alongside.Wait()); err != nil {
		return nil, err
	}
	evidence.Probe = result
	evidence.Directories = lookAtDirectories(files, request.Dir, result.Log.Directories)

	for {
		proof, questions, err := Reconcile(files, evidence)
		if len(questions) == 0 {
			return proof, err
		}
		if err := askAll(ctx, claude, questions, evidence.Answers); err != nil {
			return nil, err
		}
	}
}

// foreseenQuestions are about the files that cannot show in the log, so they need not wait for the probe.
func foreseenQuestions(files []*settings.File) []Question {
	if mayBeRulesOnly(files) {
		return nil
	}
	var questions []Question
	for _, file := range files {
		if needsCopy(file) && !file.Unread() && !showsInLog(file) {
			questions = append(questions, Question{File: file})
		}
	}
	return questions
}

func askAll(ctx context.Context, claude Claude, questions []Question, answers map[Question]Answer) error {
	var asking task.Group
	var turn sync.Mutex
	for _, question := range questions {
		asking.Go(func() error {
			answer := claude.Ask(ctx, question)
			turn.Lock()
			defer turn.Unlock()
			answers[question] = answer
			return nil
		})
	}
	return asking.Wait()
}

// flagPermissions returns the part of the job's --settings that is safe to hand to the probe.
func flagPermissions(files []*settings.File) probe.Permissions {
	var permissions probe.Permissions
	lists := map[settings.List]*[]string{
		settings.Allow: &permissions.Allow, settings.Ask: &permissions.Ask,
		settings.Deny: &permissions.Deny, settings.Directory: &permissions.Directories,
	}
	for _, file := range files {
		if file.Scope != settings.Flag || file.Reach != settings.Read || rejectText(file) != nil {
			continue
		}
		for _, entry := range file.Entries {
			if entry.Node.Is(jsontree.String) {
				*lists[entry.List] = append(*lists[entry.List], entry.Text)
			}
		}
		mode := file.At(claudecode.ModeKey).Str()
		if slices.Contains(claudecode.SettingsModes, mode) {
			permissions.DefaultMode = mode
		}
	}
	return permissions
}

func lookAtDirectories(files []*settings.File, startDir string, listed []string) map[*settings.Entry]Directory {
	isListed := map[string]bool{}
	for _, path := range listed {
		isListed[source.Physical(path)] = true
	}
	directories := map[*settings.Entry]Directory{}
	for _, file := range files {
		for _, entry := range file.Entries {
			if entry.List != settings.Directory {
				continue
			}
			path := source.Physical(entry.DirectoryPath())
			info, err := os.Stat(path)
			exists := err == nil && info.IsDir() && entry.Text != ""
			directories[entry] = Directory{Listed: isListed[path], Inside: exists && source.Within(startDir, path)}
		}
	}
	return directories
}
