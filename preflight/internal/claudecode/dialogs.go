package claudecode

import "strings"

// The keys in claude's config that record the answer to a dialog of a terminal session. None is documented.
const (
	OnboardedKey = "hasCompletedOnboarding"
	// ModeOfferSeenKey declines the offer to make auto mode the user's default.
	ModeOfferSeenKey = "hasSeenAutoDefaultNudge"
	// APIKeyAnswersKey holds the lists "approved" and "rejected", of the last APIKeyTail characters of each key.
	APIKeyAnswersKey = "customApiKeyResponses"
	APIKeyTail       = 20
	// OldBypassAcceptedKey is what older releases wrote in the place of BypassAcceptedKey.
	OldBypassAcceptedKey = "bypassPermissionsModeAccepted"
	// ImportsApprovedKey and ImportsAnsweredKey stand in a workspace's entry.
	ImportsApprovedKey = "hasClaudeMdExternalIncludesApproved"
	ImportsAnsweredKey = "hasClaudeMdExternalIncludesWarningShown"
)

// The settings that record an answer. Those about servers can also stand in a workspace's entry in the config,
// from where claude moves them into the checkout's local settings when it next starts.
const (
	BypassAcceptedKey     = "skipDangerousModePermissionPrompt"
	ApprovedServersKey    = "enabledMcpjsonServers"
	RejectedServersKey    = "disabledMcpjsonServers"
	AllServersApprovedKey = "enableAllProjectMcpServers"
)

// The first release that is known to have each behaviour.
const (
	// ModeOffer offers auto mode to a user whose settings choose another default.
	ModeOffer Version = "2.1.358"
	// AddDirDialog asks about an --add-dir that is not trusted.
	AddDirDialog Version = "2.1.358"
	// ExactServerApproval tells "a.b" from "a_b" in the list of approved servers.
	ExactServerApproval Version = "2.1.358"
	// LinkedImports counts an import or a rules file as external if a link leads it out of the directory.
	LinkedImports Version = "2.1.358"
	// ImportBeforePunctuation also finds the file in "see @file.md."
	ImportBeforePunctuation Version = "2.1.358"
)

// ProviderSwitches are the variables that send requests to a cloud provider, so that no API key is asked about.
var ProviderSwitches = strings.Fields(`CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_FOUNDRY
	CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_ANTHROPIC_AWS`)

// AddedInstructionsVariable makes claude read CLAUDE.md in each --add-dir too. A repository's settings cannot set it.
const AddedInstructionsVariable = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"

// The limits of what CLAUDE.md can import.
const (
	MaxImportHops = 4
	MaxImportSize = 4 << 20
)

// UnimportedExtensions are common endings of files that CLAUDE.md cannot import, since they are not text.
var UnimportedExtensions = strings.Fields(`.png .jpg .jpeg .gif .webp .ico .svg .pdf .zip .gz .tar .mp3 .mp4
	.docx .xlsx .pptx`)
