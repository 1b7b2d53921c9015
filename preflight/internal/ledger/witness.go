package ledger

import (
	"context"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

const inertPrefix = "PREFLIGHT_INERT_"

// Witness is a claude that is asked about each distinct file once, however many workspaces share it.
type Witness struct {
	probe.Claude
	accepted  memo[bool]
	diagnosed memo[[]probe.Complaint]
}

type memo[T any] struct{ answers sync.Map }

func (m *memo[T]) get(key string, ask func() (T, error)) (T, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(ask))
	return answer.(func() (T, error))()
}

func (w *Witness) accepts(ctx context.Context, file *settings.File) (bool, error) {
	return w.accepted.get(file.Text, func() (bool, error) {
		canary := probe.NewCanaryRule()
		planted := withItem(file.Root, &jsontree.Node{Kind: jsontree.String, Text: canary}, "permissions", "deny")
		return w.Accepts(ctx, defuse(planted), canary)
	})
}

func (w *Witness) diagnose(ctx context.Context, file *settings.File) ([]probe.Complaint, error) {
	return w.diagnosed.get(file.Text, func() ([]probe.Complaint, error) {
		complaints, err := w.Diagnose(ctx, defuse(file.Root))
		for i := range complaints {
			complaints[i].Path = strings.Replace(complaints[i].Path, inertPrefix, "", 1)
		}
		return complaints, err
	})
}

// withItem returns a copy of n with item added to the list at path. A value of the wrong type stays as it is.
func withItem(n, item *jsontree.Node, path ...string) *jsontree.Node {
	want := jsontree.Object
	if len(path) == 0 {
		want = jsontree.Array
	}
	copied := jsontree.Node{Kind: want}
	if n != nil {
		copied = jsontree.Node{Kind: n.Kind, Text: n.Text, Children: n.Children}
	}
	if copied.Kind != want {
		return &copied
	}
	if len(path) > 0 {
		item = withItem(n.Get(path[0]), item, path[1:]...)
		item.Key = path[0] // As the last of its name, it overrides the original.
	}
	copied.Children = append(slices.Clone(copied.Children), item)
	return &copied
}

// defuse writes settings of the same shape in which no variable means anything and no command does anything.
func defuse(root *jsontree.Node) []byte {
	return []byte(root.Canonical(func(parent, node *jsontree.Node) string {
		if node.Str() != "" && (node.Key == "command" || slices.Contains(claudecode.HelperKeys, node.Key)) {
			return `"true"`
		}
		if parent != root || node.Key != "env" || !node.Is(jsontree.Object) {
			return ""
		}
		inert := jsontree.Node{Kind: jsontree.Object}
		for _, variable := range node.Children {
			renamed := *variable
			renamed.Key = inertPrefix + variable.Key
			if renamed.Is(jsontree.String) {
				renamed.Text = ""
			}
			inert.Children = append(inert.Children, &renamed)
		}
		return inert.Canonical(nil)
	}))
}
