package checks

import (
	"fmt"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var duplicateKey = Check{
	ID:  "duplicate-key",
	Doc: "A key stands twice in one object, and its earlier value is lost",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			if account.Root != nil {
				p.findDuplicates(account.File, account.Root, nil)
			}
		}
	},
}

func (p *Pass) findDuplicates(file *settings.File, parent *jsontree.Node, path []string) {
	if !parent.Is(jsontree.Object) {
		for _, item := range parent.Items() {
			p.findDuplicates(file, item, append(path, ""))
		}
		return
	}
	winners := parent.Winners()
	for _, member := range parent.Children {
		winner := winners[member.Key]
		if member == winner {
			p.findDuplicates(file, member, append(path, member.Key))
			continue
		}
		if isComment(member.Key) || isRepeat(file, member, winner) {
			continue
		}
		var lost settings.Contents
		if len(path) < 2 {
			lost = file.Collect(member, append(path, member.Key)...)
		}
		f := finding.Finding{
			Severity: errorIf(p.loses(lost)), Location: file.Locate(member.KeySpan), Subject: member.Key,
			Message: "a later key of the same name replaces this value",
			Fix:     fmt.Sprintf("Only the last one counts. Merge this one into line %d.", file.Line(winner.KeySpan.Start)),
		}
		if tally := lost.Tally(); tally != "" {
			f.Message += " (" + tally + ")"
		}
		p.report(member, f)
	}
}

func isRepeat(file *settings.File, a, b *jsontree.Node) bool {
	return file.Text[a.Span.Start:a.Span.End] == file.Text[b.Span.Start:b.Span.End]
}
