package e2e

import "testing"

func TestIcebergSortsItsCopyBesideTheCommits(t *testing.T) {
	onPostgres(t, func(t *testing.T, db *database) {
		const rows = 40_000
		db.exec(`CREATE TABLE t (id text PRIMARY KEY, n int, pad text);
			INSERT INTO t SELECT md5(n::text), n, md5(n || 'a') || md5(n || 'b') || md5(n || 'c') FROM ${series %d}`, rows)
		tg := newIcebergTarget(onLocalDisk(t), db, "--memory", "64MiB", "--every", "50ms")
		tg.once()
		db.exec("DELETE FROM t WHERE n <= 10")
		writer := tg.start()
		// Rows die before, during and after the sort.
		deleted := 10
		for after := 0; after < 3; {
			deleted++
			db.exec("DELETE FROM t WHERE n = %d; UPDATE t SET pad = 'new' WHERE n = %d", deleted, rows-deleted)
			tg.awaitEntry(writer, "t", func(e tableStatus) bool { return e.Rows == int64(rows-deleted) })
			if writer.logged("sorted the copy") {
				after++
			} else if deleted > 2000 {
				t.Fatal("the copy is never sorted")
			}
		}
		tg.requireEqual()
		tg.requireCopies("t", 1)
	})
}
