package probe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	screenRows    = 40
	screenColumns = 120
	// maxDrawn is how much of the end of the output is drawn. That is many screens.
	maxDrawn = 256 << 10
)

// terminalToken matches a control sequence with its parameters and final letter, another escape, or one character.
var terminalToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]P_][^\a\x1b]*(?:\a|\x1b\\)|\x1b[()]?.|.`)
})

// screen is as much of a terminal as it takes to read what claude draws, which places each word by cursor moves.
type screen struct {
	cells       [screenRows][screenColumns]rune
	row, column int
}

// screenLines returns the lines of text that a terminal shows after this output. They hold no control characters.
func screenLines(output string) (lines []string) {
	var s screen
	for _, token := range terminalToken().FindAllStringSubmatch(output[max(len(output)-maxDrawn, 0):], -1) {
		if token[2] != "" {
			s.control(token[1], token[2])
		} else {
			s.put([]rune(token[0])[0])
		}
	}
	for _, cells := range s.cells {
		line := strings.TrimRight(strings.ReplaceAll(string(cells[:]), "\x00", " "), " ")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *screen) put(character rune) {
	switch {
	case character == '\r':
		s.column = 0
	case character == '\n' && s.row < screenRows-1:
		s.row++
	case character == '\n':
		copy(s.cells[:], s.cells[1:])
		clear(s.cells[s.row][:])
	case character < ' ', character >= 0x7f && character < 0xa0:
	case s.column == screenColumns:
		s.put('\r')
		s.put('\n')
		s.put(character)
	default:
		s.cells[s.row][s.column] = character
		s.column++
	}
}

func (s *screen) control(parameters, final string) {
	first, second, _ := strings.Cut(parameters, ";")
	switch final {
	case "A":
		s.moveTo(s.row-count(first), s.column)
	case "B":
		s.moveTo(s.row+count(first), s.column)
	case "C":
		s.moveTo(s.row, s.column+count(first))
	case "D":
		s.moveTo(s.row, s.column-count(first))
	case "G":
		s.moveTo(s.row, count(first)-1)
	case "H":
		s.moveTo(count(first)-1, count(second)-1)
	case "K", "J":
		s.erase(first == "2", final == "J")
	}
}

// erase clears the line or the screen: all of it, or from the cursor on.
func (s *screen) erase(all, wholeScreen bool) {
	clear(s.cells[s.row][s.column:])
	if all {
		clear(s.cells[s.row][:])
	}
	if wholeScreen {
		clear(s.cells[s.row+1:])
	}
	if all && wholeScreen {
		clear(s.cells[:])
	}
}

func (s *screen) moveTo(row, column int) {
	s.row = min(max(row, 0), screenRows-1)
	s.column = min(max(column, 0), screenColumns-1)
}

// count reads a parameter, which is 1 if left out.
func count(parameter string) int {
	n, _ := strconv.Atoi(parameter)
	return min(max(n, 1), screenColumns)
}

// showsDialog looks for the hint that every dialog ends with.
func showsDialog(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "enter to confirm")
	})
}

// withoutKey hides every word that has a piece of the API key in it. Claude's question shows the end of the key.
func withoutKey(lines []string, key string) []string {
	piece := min(len(key), 6)
	for i, line := range lines {
		for word := range strings.FieldsSeq(line) {
			for start := 0; piece > 0 && start+piece <= len(word); start++ {
				if strings.Contains(key, word[start:start+piece]) {
					lines[i] = strings.ReplaceAll(lines[i], word, "…")
					break
				}
			}
		}
	}
	return lines
}
