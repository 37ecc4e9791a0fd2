package follow

import "strings"

// A container is how PostgreSQL prints the parts of an array, a composite or a range.
type container struct {
	// marks stand between the parts, and null is the word for a missing one, if there is such a word.
	marks, null string
	// quoter protects what stands between quotes.
	quoter *strings.Replacer
	// positional is set if each part has a type of its own.
	positional bool
}

var doubling = strings.NewReplacer(`"`, `""`, `\`, `\\`)

// containers go by pg_type.typtype.
var containers = map[string]container{
	"b": {marks: "{},", null: "NULL", quoter: strings.NewReplacer(`"`, `\"`, `\`, `\\`)},
	"c": {marks: "(),", quoter: doubling, positional: true},
	"r": {marks: "()[],", null: "empty", quoter: doubling},
	"m": {marks: "{}()[],", quoter: doubling},
}

// speller returns the container's, given those of its parts.
func (c container) speller(parts []speller) speller {
	return func(text string) (string, error) {
		var out strings.Builder
		for n := 0; text != ""; {
			if strings.IndexByte(c.marks, text[0]) >= 0 {
				if out.WriteByte(text[0]); c.positional && text[0] == ',' {
					n++
				}
				text = text[1:]
				continue
			}
			printed, value := c.next(text)
			// Before all marks stand only an array's bounds.
			if text = text[len(printed):]; out.Len() > 0 && printed != c.null && n < len(parts) && parts[n] != nil {
				spelt, err := parts[n](value)
				if err != nil {
					return "", err
				} else if spelt != value {
					printed = c.quote(spelt)
				}
			}
			out.WriteString(printed)
		}
		return out.String(), nil
	}
}

// next returns the part that text starts with: as it is printed, and without its quotes.
func (c container) next(text string) (printed, value string) {
	var plain []byte
	i := 0
	for quoted := false; i < len(text) && (quoted || strings.IndexByte(c.marks, text[i]) < 0); i++ {
		switch {
		case quoted && i+1 < len(text) && (text[i] == '\\' || text[i:i+2] == `""`):
			i++
			plain = append(plain, text[i])
		case text[i] == '"':
			quoted = !quoted
		default:
			plain = append(plain, text[i])
		}
	}
	return text[:i], string(plain)
}

func (c container) quote(value string) string {
	if !strings.ContainsAny(value, c.marks+"\"\\ \t\n\v\f\r") {
		return value
	}
	return `"` + c.quoter.Replace(value) + `"`
}
