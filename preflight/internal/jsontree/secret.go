package jsontree

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/source"
)

// Masked returns the value like [Node.Canonical], with its credentials hidden.
func (n *Node) Masked() string {
	masks := map[*Node]string{}
	n.findSecrets("", func(node *Node, masked string) { masks[node] = Quote(masked) })
	return n.Canonical(func(_, node *Node) string { return masks[node] })
}

// findSecrets calls found with each node that holds a credential, and with the text to show instead.
// Previous is the list item before this one, which may be a flag that says what follows.
func (n *Node) findSecrets(previous string, found func(node *Node, masked string)) {
	switch {
	case n == nil:
	case secret.Holds(n.Key) && n.Is(Object):
		for _, member := range n.Children {
			found(member, secret.Mask)
		}
	case secret.Holds(n.Key), secret.IsName(n.Key) && (n.Is(String) || n.Is(Number)):
		found(n, secret.Mask)
	case n.Is(String), n.Is(Number):
		masked := secret.Hide(n.Text)
		if n.Key == "" {
			masked = secret.HideArgument(previous, n.Text)
		}
		if masked != n.Text {
			found(n, masked)
		}
	case !slices.Contains([]string{"allow", "ask", "deny"}, n.Key) || n.Is(Object): // Rules are shown as written.
		previous = ""
		for _, child := range n.Children {
			child.findSecrets(previous, found)
			previous = child.Text
		}
	}
}

// secretSpans returns the places in the text that hold credentials.
func secretSpans(text string, root *Node, broken *SyntaxError) []source.Span {
	var spans []source.Span
	root.findSecrets("", func(node *Node, masked string) {
		// What comes before the first credential can stay, unless an escape makes its length unsure.
		shown, _, _ := strings.Cut(masked, secret.Mask)
		span := node.Span
		if strings.HasPrefix(text[span.Start:], `"`+shown) {
			span.Start += len(shown)
		}
		spans = append(spans, span)
	})
	if broken != nil {
		spans = append(spans, secret.NearFault(text, broken.Span.Start)...)
		if !hasOnlyStrayCommas(text, broken) {
			spans = append(spans, secret.FromFirstBlock(text)...)
		}
	}
	return secret.Merge(spans)
}

// hasOnlyStrayCommas reports whether the tree of a broken file is whole, so that its secrets are all known.
func hasOnlyStrayCommas(text string, broken *SyntaxError) bool {
	return strings.HasPrefix(text[broken.Span.Start:], ",") && !strings.Contains(text, "/*") && salvage(text) != nil
}
