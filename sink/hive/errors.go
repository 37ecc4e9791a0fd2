package hive

import (
	"errors"
	"regexp"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
)

// exception is any of the metastore's own, which print as Go structs.
type exception interface {
	error
	GetMessage() string
}

// refusal prints an exception as its message.
type refusal struct{ exception }

func (r refusal) Unwrap() error { return r.exception }

func (r refusal) Error() string {
	message, _, _ := strings.Cut(r.GetMessage(), "\n")
	return "the metastore says: " + message
}

var denied = regexp.MustCompile(`(?i)permission denied|AccessControlException|not authorized|does not have privileges`)

// explain makes the metastore's exceptions readable, and a fault of one that will last.
func explain(err error) error {
	e, ok := err.(exception) //nolint:errorlint // one that is wrapped has its context already
	switch {
	case !ok:
		return err
	case denied.MatchString(e.GetMessage()):
		return fault.New(refusal{e}.Error(), "let Freshet's user create and alter tables in that database, or choose another with --hive-database")
	default:
		return refusal{e}
	}
}

// IsMissing reports the metastore's answer that there is no such database, table or partition.
func IsMissing(err error) bool {
	_, is := errors.AsType[*hms.NoSuchObjectException](err)
	return is
}

// isTaken reports the metastore's answer that such an object exists already.
func isTaken(err error) bool {
	_, is := errors.AsType[*hms.AlreadyExistsException](err)
	return is
}
