package quote

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command joins words into a line that a shell splits into the same words. A word with characters that
// cannot be shown is written as $'...', which bash, zsh and the shells of POSIX 2024 read.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case Line(word) == word:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = "$'" + octal(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func octal(word string) string {
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || strings.IndexByte(`\'!`, b) >= 0 {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
