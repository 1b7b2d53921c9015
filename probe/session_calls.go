package probe

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Attempt is a call that a job made, without any content or prompt that it carried.
type Attempt struct {
	Tool string
	// Subject is the command, the path, the URL, the skill or the kind of subagent. It can hold credentials.
	Subject string
	// IsCut is true if Subject is only the start.
	IsCut bool
	// Dir is where the job's shell was at the time. It is known only from a transcript.
	Dir string
}

// Refusal is a refused call, with its repeats.
type Refusal struct {
	Attempt
	Cause Cause
	// IsExact is as in [Signals.IsExact].
	IsExact bool
	Count   int
}

// These bound the memory that a session takes.
const (
	maxSubject  = maxString/2 - 10 // An escape halves, and a string that was cut has to be seen as such.
	maxName     = 200
	maxCalls    = 200_000
	maxAttempts = 20_000
	// A call that is not refused while this many others are made never will be.
	patience = 5000
)

var errTooManyCalls = errors.New("it has more than 200,000 refused calls, or 20,000 different ones; split it")

// calls has those that were refused or are not answered yet. The rest are forgotten.
type calls struct {
	byID map[string]*call
	// refused has one copy of each refused attempt, which its repeats share.
	refused map[Attempt]*Attempt
	// hasEvents is true if the output is of a form that has permission_denied events.
	hasEvents bool
	seen      int
}

type call struct {
	*Attempt
	Signals
	order int
}

func (c *calls) add(m *Message) error {
	for _, block := range m.Body.Blocks {
		if block.Type == "tool_use" {
			c.find(block.ID).describe(block.Name, block.Input, m.Dir)
		}
	}
	for _, denied := range m.Denials {
		c.find(denied.ID).describe(denied.Tool, denied.Input, "")
	}
	for _, signals := range m.Signals() {
		found := c.find(signals.ID)
		found.Signals = found.With(signals)
		c.hasEvents = c.hasEvents || signals.hasEvent
		if found.IsAnswered && found.Cause() == "" {
			delete(c.byID, found.ID)
		} else {
			c.share(found)
		}
	}
	if len(c.byID) > maxCalls || len(c.refused) > maxAttempts {
		return errTooManyCalls
	}
	return nil
}

func (c *calls) find(id string) *call {
	if c.byID == nil {
		c.byID = map[string]*call{}
		c.refused = map[Attempt]*Attempt{}
	}
	if c.byID[id] == nil {
		c.seen++
		if c.seen%patience == 0 {
			maps.DeleteFunc(c.byID, func(_ string, old *call) bool {
				return old.order < c.seen-patience && old.Cause() == ""
			})
		}
		c.byID[id] = &call{Signals: Signals{ID: id}, order: c.seen}
	}
	return c.byID[id]
}

func (c *calls) share(found *call) {
	if found.Attempt == nil || !found.IsAnswered {
		return
	}
	found.Attempt = cmp.Or(c.refused[*found.Attempt], found.Attempt)
	c.refused[*found.Attempt] = found.Attempt
}

func (c *calls) tool(id string) string {
	if found := c.byID[id]; found != nil && found.Attempt != nil {
		return found.Tool
	}
	return ""
}

// describe keeps what was known, unless this adds the directory.
func (c *call) describe(tool string, input jsontext.Value, dir string) {
	if c.Attempt != nil && dir == "" {
		return
	}
	c.Attempt = &Attempt{Dir: dir}
	c.Tool, _ = cutShort(tool, maxName)
	if !strings.HasPrefix(tool, "mcp__") {
		c.Subject, c.IsCut = cutShort(subjectOf(input), maxSubject)
	}
}

func subjectOf(input jsontext.Value) string {
	var fields struct {
		Command  string `json:"command"`
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Path     string `json:"path"`
		URL      string `json:"url"`
		Skill    string `json:"skill"`
		Agent    string `json:"subagent_type"`
	}
	_ = json.Unmarshal(input, &fields, lenient) // A model can send anything, and the tool's name then has to do.
	return cmp.Or(fields.Command, fields.File, fields.Notebook, fields.Path, fields.URL, fields.Skill, fields.Agent)
}

// cutShort cuts between words, since half a credential would no longer look like one.
func cutShort(text string, limit int) (short string, isCut bool) {
	if len(text) <= limit {
		return text, false
	}
	end := max(strings.LastIndexAny(text[:limit], " \t\n"), 0)
	return strings.Clone(text[:end]), true
}

// Refusals returns the refused calls in the order in which they were first made.
func (s *Session) Refusals() []Refusal {
	refusals, _ := s.RefusalsWithIDs()
	return refusals
}

// RefusalsWithIDs is like [Session.Refusals], and also returns the tool_use_id of each refusal's calls.
func (s *Session) RefusalsWithIDs() (refusals []Refusal, ids [][]string) {
	inOrder := slices.SortedFunc(maps.Values(s.calls.byID), func(a, b *call) int { return a.order - b.order })
	places := map[Refusal]int{}
	for _, c := range inOrder {
		refusal := Refusal{Attempt: Attempt{Tool: "a tool"}, Cause: c.Cause(), IsExact: c.IsExact()}
		if refusal.Cause == "" {
			continue
		}
		// A stream can lose a background subagent's last results. A refusal with no event is then a hook's.
		if refusal.Cause == CauseUnknown && s.calls.hasEvents && !c.hasEvent && !c.IsAnswered {
			refusal.Cause = CauseGuard
		}
		if c.Attempt != nil {
			refusal.Attempt = *c.Attempt
		}
		place, isRepeat := places[refusal]
		if !isRepeat {
			place = len(refusals)
			places[refusal] = place
			refusals = append(refusals, refusal)
			ids = append(ids, nil)
		}
		refusals[place].Count++
		ids[place] = append(ids[place], c.ID)
	}
	return refusals, ids
}
