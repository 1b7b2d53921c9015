package render

import (
	"crypto/rand"
	"strings"
)

// This file is all that we know of GitHub's workflow commands and environment files.

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

type property struct{ name, value string }

// workflowCommand returns one command line. Properties without a value are left out.
func workflowCommand(name, message string, properties ...property) string {
	var pairs []string
	for _, p := range properties {
		if p.value != "" {
			pairs = append(pairs, p.name+"="+escapeProperty.Replace(p.value))
		}
	}
	return "::" + strings.TrimSpace(name+" "+strings.Join(pairs, ",")) + "::" + escapeData.Replace(message) + "\n"
}

// stepOutputs returns text for GITHUB_OUTPUT. No value can hold its delimiter, which is random.
func stepOutputs(outputs ...property) string {
	var text strings.Builder
	for _, output := range outputs {
		delimiter := "preflight_" + rand.Text()
		text.WriteString(output.name + "<<" + delimiter + "\n" + output.value + "\n" + delimiter + "\n")
	}
	return text.String()
}
