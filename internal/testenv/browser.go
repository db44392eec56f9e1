package testenv

import (
	"html"
	"html/template"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// framed shows a page in a frame, which can be narrower than any window, and writes down what a script makes of it.
var framed = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8"><body style="margin: 0"><pre id="answer" hidden></pre>
<script>async function examine(frame) {
  const answer = document.getElementById("answer");
  try { answer.textContent = await frame.contentWindow.eval("(async () => {" + {{.Script}} + "})()"); } catch (error) { answer.textContent = error; }
}</script>
<iframe style="border: 0; height: 100vh; width: {{.Width}}px" srcdoc="{{.Page}}" onload="examine(this)"></iframe>`))

// InBrowser opens a page in Chromium at a width in pixels, with no network. It runs the body of an
// asynchronous function there, and returns what that does as text. The test is skipped without Chromium.
func InBrowser(t testing.TB, page string, width int, script string) string {
	t.Helper()
	var outer strings.Builder
	err := framed.Execute(&outer, struct {
		Page   template.HTML // so that it is escaped once, for the attribute
		Width  int
		Script string
	}{template.HTML(html.EscapeString(page)), width, script})
	if err != nil {
		t.Fatal(err)
	}
	answer := regexp.MustCompile(`(?s)<pre id="answer" hidden="">(.*?)</pre>`).FindSubmatch(Chromium(t, outer.String(), "--dump-dom"))
	if answer == nil {
		t.Fatal("Chromium showed no page")
	}
	return html.UnescapeString(string(answer[1]))
}

// Chromium opens a page with the given flags and no network, and returns what it prints.
func Chromium(t testing.TB, page string, flags ...string) []byte {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH")
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "page.html")
	if err := os.WriteFile(file, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + filepath.Join(dir, "profile"), "--window-size=1400,1000", "--virtual-time-budget=10000",
	}
	if os.Geteuid() == 0 { // as in a container, where it does not start otherwise
		arguments = append(arguments, "--no-sandbox")
	}
	output, err := exec.CommandContext(t.Context(), program, slices.Concat(arguments, flags, []string{"file://" + file})...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	return output
}
