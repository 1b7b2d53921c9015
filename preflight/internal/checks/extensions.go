package checks

// extensionChecks are about hooks, MCP servers, plugins, agents, imports and the sandbox.
var extensionChecks = []Check{
	sandboxUnavailable,
	hooksDisabled,
	hookFailsOpen,
	hookBroken,
	mcpConfigIgnored,
	mcpServerUnavailable,
	mcpUnknownServer,
	pluginMissing,
	agentFrontmatter,
	importLeftOut,
}
