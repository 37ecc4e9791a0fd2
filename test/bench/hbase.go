package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"freshet/test/servers"
)

func init() { suites["hbase"] = runHBase }

const (
	hbaseRows = 1_000_000
	putTime   = 5 * time.Second
)

func runHBase(ctx context.Context) error {
	h, err := servers.LaunchHBase("-XX:TieredStopAtLevel=4")
	if err != nil {
		return err
	}
	defer h.Close()
	return work(func(t *trial, ctx context.Context) error { return t.intoHBase(ctx, h) }).on(ctx, kinds[:1], shapes[0].sized(hbaseRows))
}

func (t *trial) intoHBase(ctx context.Context, h *servers.HBase) error {
	fmt.Printf("\n## %s into HBase: %d rows of %d columns\n\n", t.kind, t.rows, len(t.shape.columns))
	r, err := freshet(ctx, "import", "-D", "hbase.zookeeper.quorum="+h.Quorum, "--connect", t.db.JDBC(), "--username", servers.User,
		"--password", servers.Password, "--table", table, "-m", strconv.Itoa(*readers), "--outdir", t.dir,
		"--hbase-table", table, "--column-family", "f", "--hbase-create-table")
	if err != nil {
		return err
	}
	if err := t.checkHBase(ctx, h); err != nil {
		return err
	}
	rate := float64(t.rows) / r.wall.Seconds()
	fmt.Printf("| writer | rows a second | Freshet is |\n| --- | --: | --- |\n| Freshet (%.2f CPU-s, %d MiB) | %.0f | |\n", r.cpu.Seconds(), r.peak/mib, rate)
	for _, peer := range []struct {
		name    string
		options []gohbase.Option
	}{{"one Put at a time, by gohbase as it comes", nil}, {"the same, without its wait for other calls", []gohbase.Option{gohbase.RpcQueueSize(1)}}} {
		single, err := t.putSingly(ctx, h, peer.options)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.0f times as fast |\n", peer.name, single, rate/single)
	}
	fmt.Println("\nHBase's own client counts as many rows and cells as the source has rows and values.")
	return nil
}

func (t *trial) checkHBase(ctx context.Context, h *servers.HBase) error {
	values := "0"
	for _, c := range t.shape.columns[1:] {
		values += " + count(" + c.name + ")"
	}
	var want string
	if err := t.db.QueryRowContext(ctx, "SELECT concat(count(*), ' ', "+values+") FROM "+table).Scan(&want); err != nil {
		return err
	}
	got, err := h.Ask("count", table)
	if err == nil && got[0] != want {
		err = fmt.Errorf("HBase has %s rows and cells, and the source %s", got[0], want)
	}
	return err
}

// putSingly returns the rate at which rows of as many cells are stored by one Put after another.
func (t *trial) putSingly(ctx context.Context, h *servers.HBase, options []gohbase.Option) (float64, error) {
	logrus.SetOutput(io.Discard)
	client := gohbase.NewClient(h.Quorum, options...)
	defer client.Close()
	cells := map[string][]byte{}
	for _, c := range t.shape.columns[1:] {
		cells[c.name] = []byte("12345678")
	}
	began, rows := time.Now(), 0
	for ; time.Since(began) < putTime; rows++ {
		put, err := hrpc.NewPutStr(ctx, table, "single"+strconv.Itoa(rows), map[string]map[string][]byte{"f": cells})
		if err == nil {
			_, err = client.Put(put)
		}
		if err != nil {
			return 0, err
		}
	}
	return float64(rows) / time.Since(began).Seconds(), nil
}
