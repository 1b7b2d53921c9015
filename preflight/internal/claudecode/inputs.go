package claudecode

import "strings"

// SmallestInputs has the least input that each tool accepts. MAIN stands for the JSON string that a rule is matched
// against, and OLD and NEW for what an Edit replaces. It holds in every release.
var SmallestInputs = map[string]string{
	"Bash":      `{"command":MAIN}`,
	"Read":      `{"file_path":MAIN,"limit":1}`,
	"Edit":      `{"file_path":MAIN,"old_string":OLD,"new_string":NEW,"replace_all":true}`,
	"Write":     `{"file_path":MAIN,"content":""}`,
	"Grep":      `{"path":MAIN,"pattern":"$^x"}`,
	"Glob":      `{"path":MAIN,"pattern":"no-such-file"}`,
	"WebFetch":  `{"url":MAIN,"prompt":"Read it."}`,
	"WebSearch": `{"query":MAIN}`,
	"Skill":     `{"skill":MAIN}`,
	"Agent":     `{"subagent_type":MAIN,"description":"A test","prompt":"Say ok."}`,
	"Task":      `{"subagent_type":MAIN,"description":"A test","prompt":"Say ok."}`,
}

// OptInTools exist in a native build only if --tools or --allowedTools names them.
var OptInTools = strings.Fields("Grep Glob")
