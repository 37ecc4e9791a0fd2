package database

import (
	"context"
	"errors"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/jdbc"
	"freshet/internal/record"
	"freshet/internal/source"
	"freshet/internal/sqoop/line"
)

// Native returns the product of a line's URL, and its address for mysql.Connect, postgres.Connect and `freshet run`,
// which has the user and the parameters but no password. The product is empty for any other database.
func Native(c line.Connection) (product Product, address, password string, err error) {
	if jdbc.Wanted(c.Connect) {
		return "", "", "", nil
	}
	l, err := locate(c)
	if err != nil || l.product == "" {
		return "", "", "", err
	}
	// MySQL's addresses have one host, and no URL can list several with an IPv6 address among them.
	if l.product == MySQL || strings.Contains(strings.Join(l.hosts, ""), "[") {
		l.hosts = l.hosts[:1]
	}
	return l.product, l.address(l.hosts...), l.password, nil
}

// Open connects, to the first of the URL's hosts that answers and is of the kind that is wanted. All connections go there.
func Open(ctx context.Context, c line.Connection) (db DB, err error) {
	if jdbc.Wanted(c.Connect) {
		return openJDBC(ctx, c)
	}
	l, err := locate(c)
	if err != nil {
		return nil, err
	}
	if l.product == "" {
		return nil, fault.New("the URL of --connect is not a JDBC URL", "write it as jdbc:mysql://host:3306/database")
	}
	open := openMySQL
	if l.product == Postgres {
		open = openPostgres
	}
	roles := []string{strings.TrimPrefix(l.role, "prefer-")}
	if strings.HasPrefix(strings.ToLower(l.get("targetServerType")), "prefer") {
		roles = append(roles, "any")
	}
	for _, l.role = range roles {
		for _, host := range l.hosts {
			if db, err = open(ctx, l, host, c); !errors.Is(err, source.ErrUnreachable) {
				return db, err
			}
		}
	}
	return db, err
}

// generic reports whether Sqoop would use its generic connector, which does not quote names.
func generic(c line.Connection) bool { return c.Driver != "" && c.Manager == "" }

// A Mirrorable is a DB whose tables a mirror can follow.
type Mirrorable interface {
	// Mirrored returns what Describe would for all of a mirrored table's columns, with the mirror's own vector types.
	Mirrored(ctx context.Context, t source.Table) ([]record.Field, error)
	// CheckMirrored returns a fault if a mirror of the table lacks some of what an import of columns, or of all, reads.
	CheckMirrored(ctx context.Context, t source.Table, columns []string) error
}
