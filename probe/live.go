package probe

import (
	"context"

	"github.com/go-json-experiment/json"
)

// Live sends one real prompt, which proves login and model. Unlike a probe, it runs the
// repository's hooks, helpers and MCP servers, and costs a request.
func (c Claude) Live(ctx context.Context, dir string, flags Flags) error {
	args := append([]string{"-p", "reply with: ok", "--output-format", "json"}, flags.args()...)
	if flags.Settings != "" {
		args = append(args, "--settings", flags.Settings)
	}
	_, err := inPrivateDir(c, func(private string) (output, error) {
		out, err := c.run(ctx, private, dir, c.Env, args...)
		if err != nil {
			return out, err
		}
		answer := parseAnswer(out.stdout)
		if out.status.Success() && answer.Type == "result" && !answer.IsError {
			return out, nil
		}
		out.stderr += answer.Result
		return out, out.failure("the live prompt failed; check that claude is logged in and can reach its model")
	})
	return err
}

type answer struct {
	Type    string `json:"type"`
	IsError bool   `json:"is_error"`
	Result  string `json:"result"`
}

// parseAnswer returns the result message. With the verbose setting claude prints every message, the result last.
func parseAnswer(stdout string) (last answer) {
	var all []answer
	if json.Unmarshal([]byte(stdout), &all) == nil && len(all) > 0 {
		return all[len(all)-1]
	}
	_ = json.Unmarshal([]byte(stdout), &last)
	return last
}
