// Package postgres holds what the copy and the log share of PostgreSQL:
// connections, the catalog, the type table, the writer's lock and the checks.
package postgres

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"freshet/internal/source"
)

const (
	applicationPrefix = "freshet "
	// patience bounds a catalog query, so that a dead link cannot hang its caller.
	patience = time.Minute
	// prepareAfter is how often a query runs before it is prepared, which costs a round trip and spares planning.
	prepareAfter = 4

	transactionTimeoutVersion = 17
)

// Server is one database of a PostgreSQL server.
type Server struct {
	// Secret, if set before the server is shared, is asked for the password of each new connection.
	Secret source.Secret

	pool    *pgxpool.Pool
	config  *pgconn.Config
	version int
	life    context.Context
	end     context.CancelFunc

	mu   sync.Mutex
	uses map[string]int // by query
}

var _ source.Server = (*Server)(nil)

// Connect opens the database at address. A password, if given, overrides the address's.
func Connect(ctx context.Context, address, password string) (*Server, error) {
	config, err := parseAddress(address, password)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config.ConnConfig.Config.Copy(), uses: map[string]int{}}
	s.config.AfterConnect = adapt
	s.Secret = func() (string, error) { // it may come from ~/.pgpass
		now, err := parseAddress(address, password)
		if err != nil {
			return "", err
		}
		return now.ConnConfig.Password, nil
	}
	config.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
		c.Config = *s.config.Copy()
		// Planning a catalog query costs more than running it.
		c.RuntimeParams["plan_cache_mode"], c.RuntimeParams["lock_timeout"] = "force_generic_plan", "5s"
		return s.Secret.Renew(&c.Password)
	}
	config.MaxConns, config.PingTimeout = 4, 5*time.Second
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	if err := s.meet(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// meet learns the server's version, and has later connections start with what adapt gave the first.
func (s *Server) meet(ctx context.Context) error {
	var encoding string
	err := s.Get(ctx, "SELECT current_setting('server_version_num')::int / 10000, current_setting('client_encoding')", nil, &s.version, &encoding)
	if err != nil {
		return err
	}
	s.config.AfterConnect, s.config.RuntimeParams["client_encoding"] = nil, encoding
	if s.version >= transactionTimeoutVersion {
		s.config.RuntimeParams["transaction_timeout"] = "0"
	}
	return nil
}

// Password returns the one with which we log in, which may have come from a file or a variable of libpq's.
func (s *Server) Password() string { return s.config.Password }

// adapt makes the settings that depend on the server.
func adapt(ctx context.Context, conn *pgconn.PgConn) error {
	sql := "SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) <> '0'"
	if conn.ParameterStatus("server_encoding") == "SQL_ASCII" {
		// The server would fail at the first stray byte, so we check the text ourselves.
		sql += "; SET client_encoding = 'SQL_ASCII'"
	}
	return conn.Exec(ctx, sql).Close()
}

// Close ends the catalog's connections and any that came from Replicate.
func (s *Server) Close() {
	s.end()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.pool.Close()
	}()
	select {
	case <-closed:
	case <-time.After(time.Second): // the link is dead, and the pool gives up by itself later
	}
}

// Version returns the server's major version.
func (s *Server) Version() int { return s.version }

// User returns the role that we log in as, quoted for a statement.
func (s *Server) User() string { return Quote(s.config.User) }

// Dial opens an ordinary connection, which the caller closes.
func (s *Server) Dial(ctx context.Context) (*pgconn.PgConn, error) {
	return s.connect(ctx, s.config.Copy())
}

func (s *Server) connect(ctx context.Context, config *pgconn.Config) (*pgconn.PgConn, error) {
	if err := s.Secret.Renew(&config.Password); err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	return conn, s.explain(err)
}

// Get runs a query that returns one row.
func (s *Server) Get(ctx context.Context, sql string, args []any, into ...any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.explain(s.pool.QueryRow(ctx, sql, s.withMode(sql, args)...).Scan(into...))
}

// Each runs a query, and calls each after it has scanned a row.
func (s *Server) Each(ctx context.Context, sql string, args, into []any, each func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	rows, err := s.pool.Query(ctx, sql, s.withMode(sql, args)...)
	if err == nil {
		_, err = pgx.ForEachRow(rows, into, each)
	}
	return s.explain(err)
}

// withMode counts a use of a query, and returns its arguments after the way in which to send it.
func (s *Server) withMode(sql string, args []any) []any {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uses[sql]++; s.uses[sql] > prepareAfter {
		return args
	}
	return append([]any{pgx.QueryExecModeExec}, args...)
}

// Exec runs a statement, or without arguments several in one transaction.
func (s *Server) Exec(ctx context.Context, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := s.pool.Exec(ctx, sql, args...)
	return s.explain(err)
}

// Identity implements source.Server. A standby shares its primary's system identifier.
func (s *Server) Identity(ctx context.Context) (source.Identity, error) {
	id := source.Identity{Product: "postgres", Databases: []string{""}, Lineage: []string{""}}
	err := s.Get(ctx, "SELECT current_database(), system_identifier::text FROM pg_control_system()",
		nil, &id.Databases[0], &id.Lineage[0])
	return id, err
}

// Hangup closes a connection without waiting long for a server that may be gone.
func Hangup(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}

// A Dialer opens sessions for a user's own SQL, which keep the server's defaults wherever decoding allows.
type Dialer func(ctx context.Context) (*pgconn.PgConn, error)

// NewDialer returns a dialer whose sessions have the given settings too. It does not connect.
func NewDialer(address, password string, settings map[string]string) (Dialer, error) {
	config, err := parseAddress(address, password)
	if err != nil {
		return nil, err
	}
	s := &Server{config: &config.ConnConfig.Config}
	s.config.AfterConnect = adapt
	for _, name := range []string{"search_path", "row_security", "default_transaction_read_only", "synchronous_commit"} {
		delete(s.config.RuntimeParams, name)
	}
	maps.Copy(s.config.RuntimeParams, settings)
	return s.Dial, nil
}

// Row runs statements on a bare connection and returns the last one's first row.
func Row(ctx context.Context, conn *pgconn.PgConn, sql string, fields int) ([]string, error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	if n := len(results); n > 0 && len(results[n-1].Rows) > 0 && len(results[n-1].Rows[0]) >= fields {
		values := make([]string, fields)
		for i := range values {
			values[i] = string(results[n-1].Rows[0][i])
		}
		return values, nil
	}
	return nil, fmt.Errorf("no answer to %s", strconv.Quote(sql))
}

// Quote spells a name, of one or more parts, for a statement.
func Quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

// Literal spells a string for a statement.
func Literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
