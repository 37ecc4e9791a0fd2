package postgres

import (
	"crypto/rand"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"freshet/internal/fault"
	"freshet/internal/source"
)

const addressCure = "write it as postgres://user:password@host:5432/database"

// pinned overrides whatever the role, the database or the address sets.
// lc_monetary is absent because it gives stored money its meaning.
var pinned = map[string]string{
	// How values print, which must be the same in the copy and in the log.
	"client_encoding":       "UTF8",
	"DateStyle":             "ISO, YMD",
	"IntervalStyle":         "postgres",
	"TimeZone":              "UTC",
	"bytea_output":          "hex",
	"extra_float_digits":    "3",
	"search_path":           "pg_catalog",
	"quote_all_identifiers": "off",

	// What our statements mean. With row security off, a policy is an error, not a filter.
	"standard_conforming_strings":   "on",
	"array_nulls":                   "on",
	"row_security":                  "off",
	"default_transaction_isolation": "read committed",
	"default_transaction_read_only": "off",
	"synchronous_commit":            "local",
	"client_min_messages":           "error",

	// A copy takes as long as it takes, and a host that vanishes frees what it held.
	"statement_timeout":                   "0",
	"lock_timeout":                        "0",
	"idle_in_transaction_session_timeout": "0",
	"idle_session_timeout":                "0",
	"wal_sender_timeout":                  "60s",
	"tcp_keepalives_idle":                 "10",
	"tcp_keepalives_interval":             "5",
	"tcp_keepalives_count":                "3",

	// One connection uses one core, and reads pages in order.
	"jit":                             "off",
	"max_parallel_workers_per_gather": "0",
	"synchronize_seqscans":            "off",
}

// parseAddress returns the settings of every connection. Its errors never
// quote the address.
func parseAddress(address, password string) (*pgxpool.Config, error) {
	u, err := source.ParseAddress(address)
	if err != nil {
		return nil, err
	}
	query := libpqParameters(u.Query(), strings.HasPrefix(strings.TrimSpace(address), "jdbc:"))
	if inAddress, _ := u.User.Password(); password == "" {
		password = inAddress
	}
	if password == "" {
		password = query.Get("password")
	}
	query.Del("password")
	bare := url.URL{Scheme: "postgres", Host: u.Host, Path: "/" + strings.TrimPrefix(u.Path, "/")}
	bare.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // libpq reads a plus as a plus
	if name := u.User.Username(); name != "" {
		bare.User = url.User(name)
	}
	config, err := pgxpool.ParseConfig(bare.String())
	if err != nil {
		cause := "the source's address is not valid"
		if reason := errors.Unwrap(err); reason != nil {
			cause += ": " + reason.Error()
		}
		return nil, fault.New(cause, addressCure)
	}
	if password != "" {
		config.ConnConfig.Password = password
	}
	pin(config)
	return config, nil
}

// libpqParameters drops the JDBC driver's own options, which the server would refuse.
func libpqParameters(query url.Values, jdbc bool) url.Values {
	for key, values := range query { // dropping one of these would leave the link weaker than was meant
		if lower := strings.ToLower(key); slices.Contains([]string{"sslmode", "sslrootcert", "sslcert", "sslkey"}, lower) {
			query[lower] = values
		}
	}
	// To the JDBC driver ssl=true means verify-full, and to libpq only require.
	if jdbc && query.Get("ssl") == "true" && !query.Has("sslmode") && !strings.HasSuffix(query.Get("sslfactory"), "NonValidatingFactory") {
		query.Set("sslmode", "verify-full")
	}
	if query.Has("sslmode") {
		query.Del("ssl")
	}
	if kind := query.Get("targetServerType"); kind != "" {
		query.Set("target_session_attrs", SessionAttrs(kind))
	}
	maps.DeleteFunc(query, func(key string, values []string) bool {
		return key != strings.ToLower(key) || (key == "ssl" && values[0] != "true") ||
			slices.Contains([]string{"loglevel", "sslfactory", "sslfactoryarg", "stringtype"}, key)
	})
	return query
}

// SessionAttrs returns libpq's word for a targetServerType of the JDBC driver's. It has none for merely preferring a primary.
func SessionAttrs(kind string) string {
	return strings.NewReplacer("preferprimary", "primary", "master", "primary", "prefersecondary", "prefer-standby", "preferslave", "prefer-standby",
		"secondary", "standby", "slave", "standby").Replace(strings.ToLower(kind))
}

func pin(config *pgxpool.Config) {
	c := config.ConnConfig
	for name, value := range pinned {
		maps.DeleteFunc(c.RuntimeParams, func(key, _ string) bool { return strings.EqualFold(key, name) })
		c.RuntimeParams[name] = value
	}
	// The random part lets a successor find all the connections of this process.
	c.RuntimeParams["application_name"] = strings.TrimSpace(
		applicationPrefix + strings.ToLower(rand.Text()[:8]) + " " + c.RuntimeParams["application_name"])
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = 10 * time.Second
	}
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{
		Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3,
	}}
	c.DialFunc = dialer.DialContext
}
