// Package spelling tells which known name a misspelt one stands for.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Fold leaves out case and separators.
func Fold(name string) string { return strings.ToLower(separators.Replace(name)) }

// LikelyMeant returns the known name that name is a slip for, or "". A known name is no slip.
func LikelyMeant(name string, known []string) string {
	if len(name) > 64 || slices.Contains(known, name) {
		return ""
	}
	folded := Fold(name)
	for _, isSlip := range []func(a, b string) bool{
		strings.EqualFold,
		func(a, b string) bool { return len(b) >= 4 && isOneSlipApart(a, strings.ToLower(b)) },
	} {
		for _, candidate := range known {
			if isSlip(folded, strings.ReplaceAll(candidate, "-", "")) {
				return candidate
			}
		}
	}
	return ""
}

func isOneSlipApart(a, b string) bool {
	if len(a) > len(b)+1 || len(b) > len(a)+1 {
		return false
	}
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return true
			}
			break
		}
	}
	return levenshtein.ComputeDistance(a, b) == 1
}
