package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"freshet/test/servers"
)

func init() { suites["stores"] = runStores }

const farAway = 20 * time.Millisecond

// runStores times a first copy and a backlog to each store, a copy over a slow link, and cat.
func runStores(ctx context.Context) error {
	cluster, err := servers.LaunchHDFS()
	if err != nil {
		return err
	}
	defer cluster.Close()
	bucket, stop, err := servers.LaunchS3()
	if err != nil {
		return err
	}
	defer stop()
	return onChosen(func(t *trial, ctx context.Context) error { return stores{t, cluster.Address, bucket}.run(ctx) })(ctx)
}

type stores struct {
	*trial
	namenode, bucket string
}

var storeNames = []string{"local disk", "HDFS", "S3"}

func (s stores) address(store, folder string) string {
	return map[string]string{"local disk": s.path(), "HDFS": "hdfs://" + s.namenode, "S3": s.bucket}[store] + "/" + s.name() + "-" + folder
}

func (s stores) run(ctx context.Context) error {
	fmt.Printf("\n## Stores: %s, %s table\n", s.kind, s.shape.name)
	// Unmeasured, so that no store pays for filling the server's cache, or for warming its own server up.
	if _, err := s.each(func(store string) (result, error) { return s.copyOver(ctx, store, "warm", 0) }); err != nil {
		return err
	}
	for _, store := range storeNames {
		near := s.once(store+", no delay", func() (result, error) { return s.copyOver(ctx, store, "near", 0) })
		far := s.once(store+", 20 ms", func() (result, error) { return s.copyOver(ctx, store, "far", farAway) })
		if report("First copy through a proxy, with 20 ms added to each round trip", far, []result{near}); near.err != nil || far.err != nil {
			return errors.Join(near.err, far.err)
		}
	}
	for _, work := range []string{"First copy", "Backlog"} {
		if work == "Backlog" {
			if err := s.writeBacklog(ctx); err != nil {
				return err
			}
		}
		results, err := s.each(func(store string) (result, error) {
			return freshet(ctx, "run", "--once", s.db.URL, s.address(store, "direct"))
		})
		if report(work, results[0], results[1:]); err != nil {
			return err
		}
	}
	results, err := s.each(func(store string) (result, error) {
		return freshet(ctx, "verify", s.db.URL, s.address(store, "direct"))
	})
	if report("verify, which finds each equal", results[0], results[1:]); err != nil {
		return err
	}
	return s.cat(ctx)
}

func (s stores) each(measure func(store string) (result, error)) (results []result, err error) {
	for _, store := range storeNames {
		r := s.once(store, func() (result, error) { return measure(store) })
		results, err = append(results, r), errors.Join(err, r.err)
	}
	return results, err
}

// copyOver copies with a link before the source and before the store. HDFS's datanode is reached directly.
func (s stores) copyOver(ctx context.Context, store, folder string, roundTrip time.Duration) (result, error) {
	addresses := []string{s.db.URL, s.address(store, folder), os.Getenv("AWS_ENDPOINT_URL")}
	for i, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Port() == "" {
			continue
		}
		l, err := newLink(u.Host, roundTrip)
		if err != nil {
			return result{}, err
		}
		defer l.Close()
		addresses[i] = strings.Replace(address, u.Host, l.Addr().String(), 1)
	}
	cmd := exec.CommandContext(ctx, *freshetPath, slices.Concat([]string{"run", "--once"}, strings.Fields(*freshetFlags), addresses[:2])...)
	cmd.Env = append(os.Environ(), "AWS_ENDPOINT_URL="+addresses[2])
	r, err := measure(cmd)
	if err == nil {
		_, err = freshet(ctx, "drop", s.db.URL, s.address(store, folder))
	}
	return r, err
}

func (s stores) cat(ctx context.Context) error {
	cat := func(flag string) result {
		return s.once("cat "+flag, func() (result, error) {
			return measure(exec.CommandContext(ctx, "sh", "-c", `exec "$@" >/dev/null`, "sh", *freshetPath, "cat", flag, s.address(storeNames[0], "direct"), table))
		})
	}
	csv, json := cat("--json=false"), cat("--json")
	report("Printing the table", csv, []result{json})
	return errors.Join(csv.err, json.err)
}
