// Package jdbc reaches a database through its JDBC driver. One small Java
// program, in bridge/, runs the SQL and exchanges column batches with us over
// pipes. It decides nothing: what differs between vendors is in vendors.go.
package jdbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/pool"
	"freshet/internal/source"
)

// Config says how to connect. Only the URL is required.
type Config struct {
	URL, User, Password string
	// Driver is the driver's class, and Jars are searched for it before the usual places.
	Driver string
	Jars   []string
	// Properties go to the driver.
	Properties map[string]string
	// Zone, if set, is the sessions' time zone where a driver would give them the JVM's, and they keep the server's
	// defaults. Otherwise they are pinned to those that a mirror's values have.
	Zone string
}

// DB is a database and the JVM that reaches it. It is safe for concurrent use.
type DB struct {
	*Vendor
	pool.Pool[*Conn]
	// Address may be shown and stored.
	Address string
	// Catalog and Schema are where a table is if its name does not say. Either may be empty.
	Catalog, Schema string
	// Transactional is set if a change can be rolled back.
	Transactional bool

	jvm     *jvm
	address address
	connect message
	quote   string
	pinned  bool
	// setUp are the statements that each connection begins with.
	setUp []string
}

// Open starts a JVM, and connects.
func Open(ctx context.Context, c Config) (*DB, error) {
	a := parseAddress(c.URL)
	a.secrets = append(a.secrets, c.Password, c.Properties["password"])
	db := &DB{Vendor: vendorOf(a.url), Address: a.public, address: a}
	if db.pinned, db.setUp = c.Zone == "", db.session; db.pinned {
		db.setUp = slices.Concat(db.session, db.pins)
	} else if db.zone != "" {
		db.setUp = append(slices.Clone(db.session), fmt.Sprintf(db.zone, db.TextLiteral(c.Zone)))
	}
	drivers := db.drivers
	if c.Driver != "" {
		drivers = append([]string{c.Driver}, drivers...)
	}
	db.connect = request("connect").strings(drivers...).string(a.url).strings(db.propertiesFor(c)...)
	path, err := classPath(c.Jars)
	if err != nil {
		return nil, err
	}
	if db.jvm, err = startJVM(path, a.secrets); err != nil {
		return nil, err
	}
	conn, about, err := db.dial(ctx)
	if db.jvm.removeJar(); err != nil {
		db.jvm.close()
		return nil, db.explainStart(err, path, c.Driver)
	}
	db.quote, db.Catalog, db.Schema, db.Transactional = about.quote, about.catalog, about.schema, about.transactional
	db.Dial = func(ctx context.Context) (*Conn, error) {
		conn, _, err := db.dial(ctx)
		return conn, err
	}
	db.Put(conn, nil)
	return db, nil
}

// propertiesFor returns names and values in turn.
func (db *DB) propertiesFor(c Config) (pairs []string) {
	all := map[string]string{}
	maps.Copy(all, c.Properties)
	maps.Copy(all, db.properties)
	for name, value := range map[string]string{"user": cmp.Or(c.User, db.address.user), "password": cmp.Or(c.Password, db.address.password)} {
		if value != "" {
			all[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pairs = append(pairs, name, all[name])
	}
	return pairs
}

func (db *DB) explainStart(err error, path []string, driver string) error {
	switch {
	case errors.Is(err, errExited):
		return fault.New(err.Error(), "check that JAVA_HOME, or the java on the PATH, is Java 8 or later, and any JAVA_TOOL_OPTIONS")
	case State(err) != stateNoDriver:
		return err
	}
	jar := db.jar
	if driver != "" {
		jar = "the jar that holds " + driver
	}
	return fault.New(fmt.Sprintf("no JDBC driver for %s: %v (the class path is %q)", db.Address, err, strings.Join(path, ":")),
		fmt.Sprintf("put %s, in a release for your Java, in $SQOOP_HOME/lib, or name it in HADOOP_CLASSPATH or -libjars", jar))
}

// about is what a connection says of itself.
type about struct {
	quote, catalog, schema string
	transactional          bool
}

func (db *DB) dial(ctx context.Context) (*Conn, about, error) {
	c := &Conn{db: db, session: db.jvm.newSession()}
	r, err := c.call(ctx, db.connect)
	if err != nil {
		c.Close()
		return nil, about{}, db.explainRefusal(err)
	}
	a := about{strings.TrimSpace(r.string()), r.string(), strings.TrimSpace(r.string()), r.int() != 0}
	if release := r.int(); release < db.oldest {
		c.Close()
		return nil, a, fault.New(fmt.Sprintf("release %d of %s changes some values as it reads them", release, db.jar),
			fmt.Sprintf("use release %d or later, or take via=jdbc out of the URL", db.oldest))
	}
	for _, statement := range db.setUp {
		if err := c.Exec(ctx, statement); err != nil {
			c.Close()
			return nil, a, err
		}
	}
	return c, a, r.err
}

func (db *DB) explainRefusal(err error) error {
	switch {
	case State(err) == stateNoDriver || !errors.As(err, new(*Error)):
		return err
	case inClass(err, "28", "08004", "3D", "42"):
		return fault.New(fmt.Sprintf("%s refuses the login: %v", db.Address, err), "check the user, the password and the database's name")
	}
	return source.Unreachable(db.Address, err)
}

// Close ends the JVM, and with it every connection. What is not committed is undone.
func (db *DB) Close() { db.jvm.close() }

// Quote returns a name whose parts are taken letter for letter. Empty ones are left out.
func (db *DB) Quote(parts ...string) string {
	var quoted []string
	opening, closing := cmp.Or(db.quotes[0], db.quote), cmp.Or(db.quotes[1], db.quote)
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, opening+strings.ReplaceAll(part, closing, closing+closing)+closing)
		}
	}
	return strings.Join(quoted, ".")
}
