package postgres

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/fault"
	"freshet/internal/source"
)

// The SQLSTATE codes that are told apart.
const (
	Untranslatable   = "22P05"
	notAuthorized    = "28000"
	wrongPassword    = "28P01"
	unknownDatabase  = "3D000"
	UnknownSchema    = "3F000"
	ReadOnly         = "25006"
	Denied           = "42501"
	UnknownColumn    = "42703"
	UnknownObject    = "42704"
	DuplicateObject  = "42710"
	UnknownOperator  = "42883"
	UnknownTable     = "42P01"
	limitExceeded    = "53400"
	UnknownFile      = "58P01"
	InUse            = "55006"
	LockNotAvailable = "55P03"
	tooManyClients   = "53300"
)

// Code returns the SQLSTATE of the server's error within err, or "".
func Code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// OutOfResources reports whether the server ran out of disk or memory, or into a limit on them.
func OutOfResources(err error) bool { return strings.HasPrefix(Code(err), "53") }

// Message returns the server's own words for err.
func Message(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Message
	}
	return err.Error()
}

// explain turns a failure to connect into its cause and cure. Other errors pass through.
func (s *Server) explain(err error) error {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); !ok || errors.Is(err, context.Canceled) {
		return err
	}
	host := net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause := fmt.Sprintf("PostgreSQL at %s refused the connection: %s", host, refusal.Message)
		if refusal.Code == Denied && strings.Contains(strings.ToLower(refusal.Message), "wal") {
			return fault.Deny(cause, "ALTER ROLE "+s.User()+" REPLICATION", " (on Amazon RDS: GRANT rds_replication TO "+s.User()+")")
		} else if refusal.Code == Denied {
			return fault.Deny(cause, fmt.Sprintf("GRANT CONNECT ON DATABASE %s TO %s", Quote(s.config.Database), s.User()), "")
		} else if cure := cureRefusal(refusal); cure != "" {
			return fault.New(cause, cure)
		}
		return errors.New(cause)
	}
	for _, otherKind := range []error{pgconn.ErrPrimaryConnection, pgconn.ErrStandbyConnection} {
		if errors.Is(err, otherKind) {
			return source.Unreachable(host, fmt.Errorf("the address asks for another kind of server: %w", otherKind))
		}
	}
	if bad := distrust(err); bad != nil {
		return fault.New(fmt.Sprintf("the certificate of %s is not trusted: %v", host, bad),
			"name its authority with sslrootcert=FILE in the address, and use the host name that it was made for")
	}
	network, ok := errors.AsType[*net.OpError](err)
	if ok {
		return source.Unreachable(host, network)
	}
	if strings.Contains(err.Error(), "server refused TLS") {
		return fault.New(fmt.Sprintf("the address asks for TLS, which PostgreSQL at %s does not offer", host),
			"set ssl = on at the server, or change sslmode in the address; if that has none, the port is not PostgreSQL's")
	}
	return source.Unreachable(host, errors.Unwrap(err))
}

// distrust returns why a certificate was refused, if one was. For verify-ca the library checks it by itself.
func distrust(err error) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return bad.Err
	}
	if bad, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return bad
	}
	if bad, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		return bad
	}
	return nil
}

func cureRefusal(e *pgconn.PgError) string {
	switch {
	case e.Code == wrongPassword:
		return "check the user and the password in the address, or give the password with --password-file"
	case e.Code == notAuthorized:
		return "check the user in the address, and that pg_hba.conf lets it in from this host"
	case e.Code == unknownDatabase:
		return "check the database's name at the end of the address"
	case strings.Contains(e.Message, "unsupported startup parameter"):
		return "give the address of PostgreSQL itself, not that of a connection pooler"
	case e.Code == UnknownObject:
		return "remove that parameter from the address"
	case e.Code == tooManyClients && strings.Contains(e.Message, "max_wal_senders"):
		return "raise max_wal_senders and restart the server: a mirror uses one, and another as a copy starts"
	}
	return ""
}

// ExplainSlot turns a failure to create a slot into a fault if there is none free.
func ExplainSlot(err error) error {
	if Code(err) == limitExceeded {
		return errNoSlot
	}
	return err
}

var errNoSlot = fault.New("all of the server's replication slots are in use",
	"drop an unused slot (see pg_replication_slots), or raise max_replication_slots and restart the server: "+
		"a mirror uses one, and another as a copy starts")
