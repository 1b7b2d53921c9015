package secret

import (
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	for text, want := range map[string]string{
		`FOO=hunter2 make`:                         `FOO=… make`,
		`export db_password='a b'; make`:           `export db_password=…; make`,
		`srv --token hunter2 --port 1`:             `srv --token … --port 1`,
		`srv --api-key=hunter2`:                    `srv --api-key=…`,
		`curl -H "X-Team: hunter 2" x`:             `curl -H "X-Team: …" x`,
		`curl -H X-Team:hunter2 x`:                 `curl -H X-Team:… x`,
		`curl -u me:hunter2 x`:                     `curl -u me:… x`,
		`Authorization: Bearer hunter2`:            `Authorization: …`,
		`{"accessKey": "hunter2", "a": 1}`:         `{"accessKey": "…", "a": 1}`,
		`psql postgres://me:hun/ter2@db/app`:       `psql postgres://…@db/app`,
		`https://x.test/mcp?k=hunter2`:             `https://x.test/mcp?…`,
		`https://x.test/s/Zk3f9QmX27bTr81LpW/sse`:  `https://x.test/s/Zk3f9QmX27bTr81LpW/sse`,
		`https://x.test/s/Zk3f9QmX27bTr81LpWq4/go`: `https://x.test/s/…/go`,
		`echo ghp_abcdefghijkl`:                    `echo …`,
		`A=$(echo hunter 2) B=hunter\ 2 make`:      `A=… B=… make`,
		`A=(hunter 2) B=${C:-hunter 2} make`:       `A=… B=… make`,
		`A=$(echo $(a) hunter2) make`:              `A=…`,
		"A=`echo hunter2` make":                    `A=… make`,
		`db=hunter2 make; export b=hunter2`:        `db=… make; export b=…`,
		`docker login -p hunter2`:                  `docker login -p …`,
		`echo hunter2 | a login --password-stdin`:  `echo … | a login --password-stdin`,
		`npm config set //r/:_authToken hunter2`:   `npm config set //r/:_authToken …`,
		`gh secret set A --body hunter2`:           `gh secret set A --body …`,
		`mysql -u root -phunter2 app`:              `mysql -u root -p… app`,
	} {
		if got := Hide(text); got != want {
			t.Errorf("Hide(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestHideLeavesPlainTextAlone(t *testing.T) {
	for _, text := range []string{
		`npm run test -- --watch=false`, `npx -y @modelcontextprotocol/server-filesystem@2025.1.14 .`,
		`"$CLAUDE_PROJECT_DIR"/.claude/hooks/check-for-secrets.sh`, `https://registry.test/@scope/name`,
		`curl -H "Authorization: Bearer $TOKEN"`, `srv --token ${TOKEN}`, `git commit --author me`, `Bash(FOO=* make)`,
	} {
		if got := Hide(text); got != text {
			t.Errorf("Hide(%q) = %q", text, got)
		}
	}
}

func TestHideArgument(t *testing.T) {
	for _, row := range [][3]string{
		{"--token", "hunter 2", "…"}, {"--header", "X-Team: hunter2", "X-Team:…"}, {"-e", "DB=hunter 2", "DB=…"},
		{"--token", "${TOKEN}", "${TOKEN}"}, {"--port", "80", "80"}, {"--no-auth", "--port", "--port"},
	} {
		if got := HideArgument(row[0], row[1]); got != row[2] {
			t.Errorf("HideArgument(%q, %q) = %q, want %q", row[0], row[1], got, row[2])
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`A=b curl -H 'a: b' https://a:b@c/d?e`)
	f.Fuzz(func(t *testing.T, text string) {
		end := -1
		for _, span := range find(text) {
			if span.Start <= end || span.End <= span.Start || span.End > len(text) {
				t.Fatalf("span %v follows %d", span, end)
			}
			end = span.End
		}
		if !strings.Contains(text, "hunter2") && strings.Contains(Hide("TOKEN=hunter2 "+text), "hunter2") {
			t.Fatal("what follows an assignment made it show")
		}
	})
}
