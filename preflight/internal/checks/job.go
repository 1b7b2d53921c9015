package checks

// jobChecks are about how claude is started: its flags, its mode and its tools.
var jobChecks = []Check{
	cannotStart,
	unknownAgent,
	ineffectiveMode,
	allowlistInBypass,
	asksAnswered,
	absentTool,
	noSettings,
	startsElsewhere,
	unprovenCommand,
	sdkMismatch,
}
