package claudecode

// DisplayKeys are the settings that only change what a person sees. They grant nothing and run nothing.
// A value of the wrong type under one of them can still make claude discard the whole file.
var DisplayKeys = Names{
	Always: `$schema companyAnnouncements spinnerTipsEnabled spinnerTipsOverride spinnerVerbs showTurnDuration
		terminalProgressBarEnabled prefersReducedMotion syntaxHighlightingDisabled showThinkingSummaries
		autoScrollEnabled editorMode theme tui viewMode`,
}

// HarmlessFields are the fields in the frontmatter of a skill, a command or an agent that only describe it.
var HarmlessFields = Names{
	Always: `description when_to_use argument-hint color license version author`,
}
