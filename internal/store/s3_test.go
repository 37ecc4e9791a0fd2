package store_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"freshet/internal/store"
	"freshet/internal/store/storetest"
	"freshet/test/servers"
)

func TestS3(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, servers.S3(t)) })
}

// A meddler stands between a store and MinIO, to which pass sends a request.
type meddler = func(w http.ResponseWriter, r *http.Request, pass http.Handler)

func openThrough(t *testing.T, address string, between meddler) store.Store {
	direct := os.Getenv("AWS_ENDPOINT_URL")
	minio, err := url.Parse(direct)
	must(t, err)
	pass := httputil.NewSingleHostReverseProxy(minio)
	pass.ErrorLog = log.New(io.Discard, "", 0) // MinIO hangs up on a request that it refuses
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { between(w, r, pass) }))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	defer t.Setenv("AWS_ENDPOINT_URL", direct)
	return open(t, address)
}

func writerThrough(t *testing.T, address string, between meddler) store.Writer {
	w, err := openThrough(t, address, between).Writer(t.Context(), desk+"-relayed")
	must(t, err)
	return w
}

// shows reports the request that makes a file of that name appear.
func shows(r *http.Request, name string) bool {
	return strings.HasSuffix(r.URL.Path, name) && r.Header.Get("If-None-Match")+r.Header.Get("If-Match") != ""
}

var draftSizes = map[string]int{"small": 10, "multipart": 17 << 20}

func TestS3RefusesAStoreThatIgnoresConditions(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Match"} {
		address := servers.S3(t)
		s := openThrough(t, address, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if r.Header.Get(header) == "" {
				pass.ServeHTTP(w, r)
			}
		})
		_, err := s.Writer(t.Context(), desk)
		expectFault(t, err, "conditional writes")
		if left, err := s.List(t.Context(), ""); err != nil || len(left) > 0 {
			t.Errorf("it left %v: %v", left, err)
		}
	}
}

func TestS3OutlastsThrottlingAndLostAnswers(t *testing.T) {
	for name, size := range draftSizes {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			var lost atomic.Bool
			w := writerThrough(t, servers.S3(t), func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
				switch {
				case requests.Add(1)%3 == 0:
					http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
				case shows(r, "record") && !lost.Swap(true):
					pass.ServeHTTP(httptest.NewRecorder(), r)
					w.WriteHeader(http.StatusGatewayTimeout)
				default:
					pass.ServeHTTP(w, r)
				}
			})
			data := bytes.Repeat([]byte("0123456789"), size/10)
			must(t, write(t.Context(), w, store.Draft.Commit, "record", data))
			if got, err := readAll(w.OpenRecord(t.Context(), "record")); got != string(data) || !lost.Load() {
				t.Errorf("read %d bytes of %d: %v; an answer was lost: %v", len(got), len(data), err, lost.Load())
			}
		})
	}
}

// sendLate holds the request with which change shows a file, until a successor has fenced its writer and done meanwhile.
func sendLate(t *testing.T, name string, change func(old store.Writer) error, meanwhile func(successor store.Writer)) (store.Writer, error) {
	address, held, release := servers.S3(t), make(chan struct{}), make(chan struct{})
	old := writerThrough(t, address, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if shows(r, name) {
			close(held)
			<-release
		}
		pass.ServeHTTP(w, r)
	})
	result := make(chan error)
	go func() { result <- change(old) }()
	<-held
	successor := openWriter(t, address)
	func() {
		defer close(release)
		must(t, successor.Remove(t.Context(), desk+"-relayed"))
		meanwhile(successor)
	}()
	return successor, <-result
}

func TestS3RecordDoesNotAppearAfterTheFence(t *testing.T) {
	for name, size := range draftSizes {
		t.Run(name, func(t *testing.T) {
			exists := func(s store.Store) bool {
				_, err := s.OpenRecord(t.Context(), "record")
				return !errors.Is(err, fs.ErrNotExist)
			}
			var atFence bool
			successor, err := sendLate(t, "record",
				func(old store.Writer) error {
					return write(t.Context(), old, store.Draft.Commit, "record", make([]byte, size))
				},
				func(successor store.Writer) { atFence = exists(successor) })
			if !errors.Is(err, store.ErrFenced) || exists(successor) != atFence {
				t.Errorf("Commit gave %v; the record existed at the fence: %v, and afterwards: %v", err, atFence, exists(successor))
			}
		})
	}
}

func TestS3CommitOfACollectedNumberFails(t *testing.T) {
	_, err := sendLate(t, "record",
		func(old store.Writer) error { return write(t.Context(), old, store.Draft.Commit, "record", nil) },
		func(successor store.Writer) { must(t, successor.Remove(t.Context(), "record")) })
	if !errors.Is(err, store.ErrFenced) {
		t.Errorf("Commit gave %v", err)
	}
}

func TestS3PointerDoesNotGoBack(t *testing.T) {
	successor, err := sendLate(t, "current",
		func(old store.Writer) error { return old.Point(t.Context(), "current", "1") },
		func(successor store.Writer) { must(t, successor.Point(t.Context(), "current", "2")) })
	if name, _ := successor.Pointer(t.Context(), "current"); name != "2" || !errors.Is(err, store.ErrFenced) {
		t.Errorf("Point gave %v, and the pointer names %q", err, name)
	}
}

func TestS3ListsAndRemovesBeyondOnePage(t *testing.T) {
	const files = 1010
	w := openWriter(t, servers.S3(t))
	must(t, write(t.Context(), w, store.Draft.Place, "file", nil))
	var clones errgroup.Group
	clones.SetLimit(8)
	for i := range files {
		clones.Go(func() error { return w.Clone(t.Context(), "file", fmt.Sprint("t/", i)) })
	}
	must(t, clones.Wait())
	for _, want := range []int{files, 0} {
		if entries, err := w.List(t.Context(), "t"); len(entries) != want || err != nil {
			t.Errorf("%d entries, want %d: %v", len(entries), want, err)
		}
		must(t, w.Remove(t.Context(), "t"))
	}
}

func TestS3ExplainsMistakes(t *testing.T) {
	address := servers.S3(t)
	list := func(address string) error {
		s, err := store.Open(t.Context(), address)
		if err == nil {
			_, err = s.List(t.Context(), "")
		}
		return err
	}
	for _, bad := range []string{"s3://", "s3:///lake", "s3://key:secret@bucket/lake", "s3://127.0.0.1:9000/bucket"} {
		expectFault(t, list(bad), "s3://bucket/path")
	}
	expectFault(t, list("s3a://no-such-bucket/lake"), "no bucket no-such-bucket")

	w := openWriter(t, address)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	expectFault(t, write(t.Context(), w, store.Draft.Place, "file", make([]byte, 1<<20)), "TMPDIR")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "another secret")
	expectFault(t, list(address), "AWS_SECRET_ACCESS_KEY")
	t.Setenv("AWS_PROFILE", "missing")
	expectFault(t, list(address), "AWS_PROFILE")
}

func TestS3ReadsOnInFewRequestsAndOutlastsABreak(t *testing.T) {
	const piece, pieces = 64 << 10, 100
	var requests atomic.Int64
	w := writerThrough(t, servers.S3(t), func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.Method != http.MethodGet || requests.Add(1) != 5 {
			pass.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		pass.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
	})
	data := make([]byte, 2*piece*pieces)
	rand.Read(data)
	must(t, write(t.Context(), w, store.Draft.Place, "file", data))
	f, err := w.Open(t.Context(), "file")
	must(t, err)
	defer f.Close()
	got := make([]byte, len(data))
	for i := range pieces {
		for _, at := range []int{i * piece, (pieces + i) * piece} { // as two workers do
			_, err := f.ReadAt(got[at:at+piece], int64(at))
			must(t, err)
		}
	}
	if same := bytes.Equal(got, data); !same || requests.Load() > 16 {
		t.Errorf("%d requests; the bytes are right: %v", requests.Load(), same)
	}
}
