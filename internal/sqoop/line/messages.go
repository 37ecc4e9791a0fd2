package line

import (
	"regexp"
	"strings"

	"freshet/internal/fault"
)

// refusal is a message of Sqoop's about a line.
func refusal(message string) error {
	return fault.New(message+"\nTry --help for usage instructions.", "")
}

// unrecognized lists the words that are left, as Sqoop does.
func (s *scanner) unrecognized() error {
	message := "Error parsing arguments for " + s.tool.name + ":"
	isValue, inPassword := false, s.secret
	for _, word := range s.words {
		_, joined, known := s.match(word)
		inPassword = !known && (isValue || inPassword && !strings.HasPrefix(plainWord(word), "-"))
		isValue = passwordFlag.MatchString(plainWord(word))
		if inPassword {
			word = Hidden
		} else if !known || joined != nil {
			word = Hide(word)
		}
		message += "\nUnrecognized argument: " + word
	}
	return fault.New(refusal(message).Error(), s.advice(s.words[0]))
}

// advice says why a word is not understood, where that can be told.
func (s *scanner) advice(word string) string {
	switch plain := plainWord(word); {
	case strings.HasPrefix(strings.TrimLeft(plain, "-"), "accumulo-"):
		return "Freshet does not write to Accumulo"
	case word == "\r":
		return "the word is a carriage return (U+000D), so a backslash before it does not continue the line: save the script with Unix line ends"
	case plain == "" && word != "":
		return "the word is a space: remove what follows the backslash at the end of the line"
	case s.secret && !strings.HasPrefix(plain, "-"):
		return "put a password in single quotes after --password; -P takes none"
	}
	return oddCharacter(word)
}

// passwordFlag takes in misspelt ones.
var passwordFlag = regexp.MustCompile(`(?i)^-+(p|[\w-]*(pass?w?o?r?d?|pwd?))$`)
