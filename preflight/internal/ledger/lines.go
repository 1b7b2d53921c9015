package ledger

import (
	"slices"

	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// Line is one message that claude printed as it started.
type Line struct {
	Text string
	// Row is the entry that the line is about, or nil. Remark is what it says of it.
	Row    *Row
	Remark probe.Remark
}

// withLines finds the entry that each of claude's messages is about.
func (l *Ledger) withLines(said probe.Result) *Proof {
	if len(said.Warnings)+len(said.Ignored) == 0 {
		return &Proof{Ledger: l}
	}
	rows := l.Rows()
	warnings := linesAbout(rows, said.Warnings)
	unknownTools := map[string]bool{}
	for _, line := range warnings {
		if line.Remark.UnknownTool {
			unknownTools[line.Row.Tool] = true
		}
	}
	for _, row := range rows {
		row.UnknownTool = row.List != settings.Directory && unknownTools[row.Tool]
	}

	fromFlags := slices.DeleteFunc(rows, func(row *Row) bool { return row.File.Reach != settings.Arguments })
	l.Ignored = linesAbout(fromFlags, said.Ignored)
	for _, line := range l.Ignored {
		if line.Row != nil {
			line.Row.Refused = true
		}
	}
	return &Proof{Ledger: l, IgnoredLines: said.Ignored, Warnings: warnings}
}

func linesAbout(rows []*Row, texts []string) []Line {
	declared := map[probe.Entry]*Row{}
	for _, row := range slices.Backward(rows) {
		declared[probe.NewEntry(string(row.List), row.Key())] = row
		declared[probe.NewEntry(string(row.List), row.Text)] = row
	}
	var lines []Line
	seen := map[string]bool{}
	for _, text := range texts {
		if seen[text] {
			continue
		}
		seen[text] = true
		remark, _ := probe.ParseRemark(text, func(entry probe.Entry) bool { return declared[entry] != nil })
		lines = append(lines, Line{Text: text, Row: declared[remark.Entry], Remark: remark})
	}
	return lines
}
