package checks

// extensionChecks are about hooks, MCP servers, plugins, agents and the sandbox.
var extensionChecks = []Check{
	sandboxUnavailable,
	hookFailsOpen,
}
