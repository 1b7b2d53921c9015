package probe

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Source is where claude says that a rule came from.
type Source string

// The sources that claude lists rules under.
const (
	Policy  Source = "policySettings"
	Flag    Source = "flagSettings"
	Local   Source = "localSettings"
	Project Source = "projectSettings"
	User    Source = "userSettings"
)

// Group names one list ("allow", "ask" or "deny") of one source.
type Group struct {
	Source Source
	List   string
}

// Redacted stands in the log for any part of a rule that looks like a secret.
const Redacted = "[REDACTED]"

// Log is what claude's debug log says that it loaded. Rules are in claude's own spelling.
type Log struct {
	// Understood is true if a rule planted by the probe was found. Otherwise the absence of a rule
	// means nothing, except that a managed rules-only policy drops the planted rule too.
	Understood bool
	Loaded     map[Group][]string
	// Removed rules were loaded and then taken out again, as auto mode does with broad allows.
	Removed map[Group][]string
	// Directories are absolute. Claude leaves out those inside its working directory.
	Directories []string
	// StartedInAuto is true if claude chose auto mode. It checks only later that its model has that mode.
	StartedInAuto bool
	// RefusedBypass is true if bypass mode was asked for, and a setting or a policy switches it off.
	RefusedBypass bool
	// ConfigVariables are the names in the env of claude's config.
	ConfigVariables []string
}

func parseLog(text, canary string) Log {
	log := Log{Loaded: map[Group][]string{}, Removed: map[Group][]string{}}
	byVerb := map[string]map[Group][]string{"Adding": log.Loaded, "Removing": log.Removed}
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		_, message, _ := strings.Cut(strings.TrimSpace(line), " ") // after the time
		if names, ok := strings.CutPrefix(message, "[DEBUG] CA certs: Config fallback - globalEnv keys: "); ok {
			log.ConfigVariables = parseNames(names)
		}
		update, ok := strings.CutPrefix(message, "[DEBUG] Applying permission update: ")
		if !ok || seen[update] {
			continue
		}
		seen[update] = true
		heading, list, _ := strings.Cut(update, ": ")
		// "Adding 2 allow rule(s) to destination 'x'", or "Adding 1 directory with destination 'x'"
		words := strings.Fields(heading)
		switch {
		case len(words) == 6 && words[0] == "Adding" && strings.HasPrefix(words[2], "director"):
			log.Directories = append(log.Directories, parseList(list)...)
		case len(words) == 7 && words[3] == "rule(s)" && byVerb[words[0]] != nil:
			into, group := byVerb[words[0]], Group{Source(strings.Trim(words[6], "'")), words[2]}
			into[group] = append(into[group], parseList(list)...)
		}
	}
	planted := Group{Flag, "deny"}
	log.Understood = slices.Contains(log.Loaded[planted], canary)
	if log.Understood {
		log.Loaded[planted] = slices.DeleteFunc(log.Loaded[planted], func(rule string) bool { return rule == canary })
	}
	return log
}

// listConfigVariables makes claude look for that variable in its config, and so log the names that it finds there.
const listConfigVariables = "NODE_EXTRA_CA_CERTS="

// parseNames reads the first list in "A,B, settingsEnv keys: C".
func parseNames(text string) []string {
	list, _, _ := strings.Cut(text, ", settingsEnv keys:")
	if list == "" || list == "none" {
		return nil
	}
	return strings.Split(list, ",")
}

// parseList reads a JSON array of strings, item by item, because redaction can break the escapes
// of one item. Inside a JSON string the separator's second quote would be escaped.
func parseList(list string) []string {
	inner, ok := strings.CutPrefix(list, `["`)
	if !ok {
		return nil
	}
	var items []string
	for rest := strings.TrimSuffix(inner, `"]`); ; {
		end := nextSeparator(rest)
		if end < 0 {
			return append(items, unquote(`"`+rest+`"`))
		}
		items = append(items, unquote(`"`+rest[:end]+`"`))
		rest = rest[end+len(`","`):]
	}
}

func nextSeparator(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], `","`) {
			return i
		}
	}
	return -1
}

// unquote decodes a JSON string as far as it is one.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	token, err := jsontext.NewDecoder(strings.NewReader(quoted), jsontext.AllowInvalidUTF8(true)).ReadToken()
	// A quote that lost its escape would end the string early.
	if err != nil || strings.Count(token.String(), `"`) != strings.Count(quoted, `"`)-2 {
		return quoted[1 : len(quoted)-1]
	}
	return token.String()
}
