package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/sink/hive"
	"freshet/test/servers"
)

func init() { suites["hive"] = runHive }

const metastorePoll = 20 * time.Millisecond

// A warehouse is a trial whose target is HDFS, with a metastore of Hive 3.
type warehouse struct {
	*trial
	namenode, uri string
	metastore     *hive.Client
}

func runHive(ctx context.Context) error {
	cluster, err := servers.LaunchHDFS()
	if err != nil {
		return err
	}
	defer cluster.Close()
	metastore, err := servers.LaunchHive3()
	if err != nil {
		return err
	}
	defer metastore.Close()
	w := &warehouse{namenode: cluster.Address, uri: metastore.URI}
	if w.metastore, err = hive.New(w.uri); err != nil {
		return err
	}
	defer w.metastore.Close()
	return changing("Hive on HDFS", func(ctx context.Context, c *changer) error {
		w.trial = c.trial
		return errors.Join(w.liveLag(ctx, c), w.onePartition(ctx))
	}).on(ctx, kinds, shapes[0])
}

// mirror names a target, and its database in Hive.
func (w *warehouse) mirror(purpose string) (target, database string) {
	database = hive.Identifier(string(w.kind) + "_" + purpose)
	return "hdfs://" + w.namenode + "/" + database, database
}

// follow runs Freshet on a new target, for as long as measure takes once the table is in Hive.
func (w *warehouse) follow(ctx context.Context, purpose string, flags []string, measure func(context.Context) error) (*os.ProcessState, error) {
	target, database := w.mirror(purpose)
	cmd := exec.Command(*freshetPath, slices.Concat([]string{"run", w.db.URL, target, "--tables", table, "--hive", w.uri, "--hive-database", database},
		flags, strings.Fields(*freshetFlags))...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	running, ended := context.WithCancel(ctx)
	go func() {
		defer ended()
		_ = cmd.Wait() // it has logged why
	}()
	_, err := w.awaitSwitch(running, hive.Name{Database: database, Table: table}, nil)
	if err == nil {
		err = measure(running)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-running.Done()
	if err != nil || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	_, err = freshet(ctx, "drop", w.db.URL, target)
	return cmd.ProcessState, err
}

// awaitSwitch returns a table or a view once it differs from former, which may be nil.
func (w *warehouse) awaitSwitch(ctx context.Context, name hive.Name, former *hms.Table) (*hms.Table, error) {
	const digest = "freshet.digest"
	for {
		t, err := w.metastore.Table(ctx, name)
		if err != nil || t != nil && (former == nil || t.Parameters[digest] != former.Parameters[digest]) {
			return t, err
		}
		time.Sleep(metastorePoll)
	}
}
