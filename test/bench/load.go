package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"freshet/test/servers"
)

const database = "bench"

// launchLoaded starts a server that holds the table. It starts from files that
// were shut down cleanly, whether kept or just loaded, so both measure alike.
func (t *trial) launchLoaded(ctx context.Context) (*servers.Server, error) {
	if err := t.restoreOrLoad(ctx); err != nil {
		return nil, err
	}
	return t.launch()
}

func (t *trial) restoreOrLoad(ctx context.Context) error {
	if *keepDir == "" {
		return t.load(ctx)
	}
	kept := filepath.Join(*keepDir, t.name())
	if _, err := os.Stat(kept); err == nil {
		t.logf("starting from %s", kept)
		return copyFolder(ctx, kept, t.path("server"))
	}
	if err := t.load(ctx); err != nil {
		return err
	}
	return copyFolder(ctx, t.path("server"), kept)
}

// launch gives the server the memory to cache the table. TLS is off, since the
// tools differ in whether they ask for it.
func (t *trial) launch(more ...string) (*servers.Server, error) {
	flags := []string{"--innodb-buffer-pool-size=4G", "--innodb-log-buffer-size=64M", "--secure-file-priv=" + t.path("server")}
	switch {
	case t.kind.IsPostgres():
		flags = []string{"--shared_buffers=4GB", "--max_wal_size=8GB", "--maintenance_work_mem=512MB", "--autovacuum=off"}
	case t.kind == servers.MariaDB:
		flags = append(flags, "--innodb-log-file-size=512M")
	default:
		flags = append(flags, "--innodb-redo-log-capacity=512M", "--tls-version=")
	}
	return servers.Launch(t.kind, servers.Options{Dir: t.path("server"), Flags: append(flags, more...)})
}

// load fills a new server, with its log off for speed, and shuts it down.
func (t *trial) load(ctx context.Context) error {
	t.logf("loading")
	unlogged := []string{"--skip-log-bin"}
	if t.kind.IsPostgres() {
		unlogged = []string{"--wal_level=minimal", "--max_wal_senders=0"}
	}
	server, err := t.launch(unlogged...)
	if err != nil {
		return err
	}
	defer server.Close()
	db, err := server.CreateDatabase(database)
	if err != nil {
		return err
	}
	defer db.Close()

	file := t.path("server", "rows.tsv")
	defer os.Remove(file)
	if err := t.generate(ctx, 1, t.rows, file); err != nil {
		return err
	}
	for _, statement := range t.shape.load(t.kind, file) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// generate writes the rows numbered first to last as TSV, for any user to read.
func (t *trial) generate(ctx context.Context, first, last int, file string) error {
	if _, err := t.python(ctx, "python", "generate.py", t.shape.query(t.kind, first, last), file); err != nil {
		return err
	}
	return os.Chmod(file, 0o644)
}

// copyFolder makes to appear whole or not at all.
func copyFolder(ctx context.Context, from, to string) error {
	partial := to + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if _, err := measure(exec.CommandContext(ctx, "cp", "-a", from, partial)); err != nil {
		return err
	}
	return os.Rename(partial, to)
}
