package quote

import (
	"os/exec"
	"strings"
	"testing"
)

func TestLineEscapesOnlyWhatCannotBeShown(t *testing.T) {
	if got, want := Line("größe \"a\"\x1b[2J\n\u202e\x9b"), `größe "a"\x1b[2J\n\u202e\x9b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAShellReadsTheSameWords(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("there is no bash")
	}
	words := []string{"plain", "", "a b", "it's", "$(echo no)", "`echo no`", "*", "~", "#", "=x", "a;b", "größe", "a\n'b\\\x1b1"}
	printed, err := exec.Command(bash, "-c", `printf '%s\0' `+Command(words...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; string(printed) != want || err != nil {
		t.Errorf("got %q and error %v, want %q", printed, err, want)
	}
}
