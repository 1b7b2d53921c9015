package probe

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
)

// ServerStatus reads the log that claude keeps for one MCP server, and returns the [Server.Status] that it reached:
// "connected", "failed" or "pending". It returns "" if the log is not of this session.
func ServerStatus(log io.Reader, sessionID string) (status string) {
	objects := objectReader{r: log}
	for {
		text, err := objects.next()
		if err != nil {
			return status
		}
		var line struct {
			Session string `json:"sessionId"`
			Debug   string `json:"debug"`
			Error   string `json:"error"`
		}
		err = json.Unmarshal(text, &line, lenient)
		switch {
		case err != nil, line.Session != sessionID:
		case strings.HasPrefix(line.Debug, "Successfully connected"):
			return "connected"
		case strings.HasPrefix(line.Error, "Connection failed"):
			status = "failed"
		case status == "":
			status = "pending"
		}
	}
}
