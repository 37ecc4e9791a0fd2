package announce

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/sink/hive"
)

// Settings say where tables are announced.
type Settings struct {
	// Metastores are their addresses; none if there is no Hive.
	Metastores []string `json:"metastores,omitempty"`
	// Database holds all tables. By default each namespace has its own.
	Database string `json:"database,omitempty"`
	// Tables gives some tables another name, as "table" or "database.table".
	Tables map[string]string `json:"tables,omitempty"`
	Live   bool              `json:"live,omitempty"`
	// Spark3 leaves out the types that only Spark 4 reads.
	Spark3 bool `json:"spark3,omitempty"`
	// Leave allows a run without Metastores on a target whose last writer had some.
	Leave bool `json:"-"`
}

// NameOf returns a table's name in Hive.
func (h Settings) NameOf(name row.Name) hive.Name {
	database, table := cmp.Or(h.Database, name.Namespace), name.Table
	for _, typed := range slices.Sorted(maps.Keys(h.Tables)) {
		if source.Matches(typed, name) {
			table = h.Tables[typed]
			if before, after, qualified := strings.Cut(table, "."); qualified {
				database, table = before, after
			}
		}
	}
	return hive.Name{Database: hive.Identifier(database), Table: hive.Identifier(table)}
}

const unreachableCure = "check that the metastore is running, and that --hive has its address (hive.metastore.uris); " +
	"if it uses Kerberos or TLS, set HIVE_CONF_DIR"

// Ask has a metastore for the length of a check.
func (h Settings) Ask(check func(*hive.Client) error) error {
	client, err := hive.New(h.Metastores...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err = check(client); errors.Is(err, hive.ErrUnreachable) {
		return fault.New(err.Error(), unreachableCure)
	}
	return err
}
