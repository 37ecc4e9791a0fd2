package database

import (
	"context"
	"fmt"

	"freshet/internal/postgres"
)

const beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

func (db *postgresDB) Snapshot(ctx context.Context, want Want) (Snapshot, error) {
	return openSnapshot(ctx, &db.pool, want.Readers, func(held []postgresSession) (sharing Sharing, err error) {
		if sharing = (Sharing{Readers: len(held), Token: want.Join}); sharing.Token == "" {
			if sharing.Token, err = exportSnapshot(ctx, held[0], want.Query); err != nil {
				return sharing, fmt.Errorf("take a snapshot: %w", err)
			}
			held = held[1:]
		}
		// A reader may queue behind an ALTER TABLE that waits for the first, and the server would see no deadlock.
		join := fmt.Sprintf("%sSET TRANSACTION SNAPSHOT %s; SET LOCAL lock_timeout = %d", beginSnapshot, postgres.Literal(sharing.Token), lockPatience.Milliseconds())
		for _, s := range held {
			if err := s.exec(ctx, join); err != nil {
				return sharing, fmt.Errorf("share a snapshot: %w", err)
			}
		}
		return sharing, nil
	})
}

// exportSQL also tells whether a table that we have locked has other files now than the snapshot knows.
const exportSQL = `
	SELECT pg_export_snapshot(), EXISTS (SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_class c ON c.oid = l.relation
	  WHERE l.pid = pg_backend_pid() AND c.relfilenode <> 0 AND c.relfilenode <> pg_relation_filenode(c.oid))`

// exportSnapshot locks the query's tables. It starts again if one was truncated or rewritten before that, since the
// snapshot would find it empty.
func exportSnapshot(ctx context.Context, s postgresSession, query string) (token string, err error) {
	statements := beginSnapshot + exportSQL
	if query != "" {
		statements = beginSnapshot + "EXPLAIN " + query + "\n;" + exportSQL
	}
	for {
		rows, err := s.query(ctx, statements)
		if err != nil {
			return "", err
		} else if rows[0][1] == "f" {
			return rows[0][0], nil
		}
		if err := s.exec(ctx, "ROLLBACK"); err != nil {
			return "", err
		}
	}
}
