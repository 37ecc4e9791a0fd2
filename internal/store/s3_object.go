package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	// tailBytes are fetched when a file is opened, which must ask for its size
	// anyway. They are a footer, or the whole of most manifests.
	tailBytes = 64 << 10
	// A read that goes on from another asks for more than it needs, up to maxAhead,
	// and leaves the rest in the connection. A file remembers maxCursors such places.
	maxAhead   = 8 << 20
	maxCursors = 4
	// readAttempts are for an answer that breaks off, which the SDK does not repeat.
	readAttempts = 3
	// slowestRead, in bytes a second, is what a link must manage not to be taken for dead.
	slowestRead = 64 << 10
)

// An object is an open file on S3.
type object struct {
	ctx  context.Context // for ReadAt, which is given none
	b    *bucket
	name string
	size int64
	tail []byte

	mu      sync.Mutex
	cursors []*cursor // that no read is using, the oldest first
	closed  bool
}

// A cursor is where some reads that followed one another have come to.
type cursor struct {
	from, at int64
	ahead    download
}

func (b *bucket) Open(ctx context.Context, name string) (_ File, err error) {
	o := &object{ctx: context.WithoutCancel(ctx), b: b, name: name}
	for range readAttempts {
		if err = o.readTail(ctx); !errors.Is(err, errBrokenOff) {
			break
		}
	}
	if err != nil && codeOf(err) != "InvalidRange" { // which is how some stores say that it is empty
		return nil, b.explain(name, err)
	}
	return o, nil
}

// OpenRecord is Open, since any object can be made on a condition.
func (b *bucket) OpenRecord(ctx context.Context, name string) (File, error) { return b.Open(ctx, name) }

func (o *object) readTail(ctx context.Context) error {
	d, err := o.get(ctx, fmt.Sprintf("bytes=-%d", tailBytes), tailBytes)
	if err != nil {
		return err
	}
	o.size, o.tail = d.total, make([]byte, d.left)
	return d.read(o.tail)
}

func (o *object) Size() int64 { return o.size }

func (o *object) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range o.cursors {
		c.ahead.close()
	}
	o.cursors, o.closed = nil, true
	return nil
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	want := p[:max(0, min(int64(len(p)), o.size-offset))]
	switch tailStart := o.size - int64(len(o.tail)); {
	case len(want) == 0:
	case offset >= tailStart:
		copy(want, o.tail[offset-tailStart:])
	default:
		c := o.take(offset)
		if err := o.fill(c, want); err != nil {
			return 0, o.b.explain(o.name, err)
		}
		o.leave(c)
	}
	if len(want) < len(p) {
		return len(want), io.EOF
	}
	return len(want), nil
}

func (o *object) take(offset int64) *cursor {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, c := range o.cursors {
		if c.at == offset {
			o.cursors = slices.Delete(o.cursors, i, i+1)
			return c
		}
	}
	return &cursor{from: offset, at: offset}
}

func (o *object) leave(c *cursor) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cursors = append(o.cursors, c); len(o.cursors) > maxCursors || o.closed {
		o.cursors[0].ahead.close()
		o.cursors = slices.Delete(o.cursors, 0, 1)
	}
}

// fill reads all of p. What it asks for in vain is at most twice what the cursor has read.
func (o *object) fill(c *cursor, p []byte) (err error) {
	for failures := 0; len(p) > 0; {
		if c.ahead.left == 0 {
			length := min(int64(len(p))+min(2*(c.at-c.from), maxAhead), o.size-c.at)
			if c.ahead, err = o.get(o.ctx, fmt.Sprintf("bytes=%d-%d", c.at, c.at+length-1), length); err != nil {
				return err
			}
			if c.ahead.left < length {
				c.ahead.close()
				return errors.New("the file has become shorter")
			}
		}
		n := min(int64(len(p)), c.ahead.left)
		if err = c.ahead.read(p[:n]); err == nil {
			c.at, p = c.at+n, p[n:]
		} else if failures++; failures == readAttempts {
			return err
		}
	}
	return nil
}

// A download is the answer to one request for a range. It closes itself when it ends or fails.
type download struct {
	body        io.ReadCloser
	cancel      context.CancelFunc
	left, total int64 // bytes of the range, and of the file
}

var errBrokenOff = errors.New("the answer broke off")

// get asks for a range of at most so many bytes.
func (o *object) get(ctx context.Context, span string, most int64) (download, error) {
	ctx, cancel := context.WithCancel(ctx)
	answer, err := o.b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &o.b.name, Key: o.b.key(o.name), Range: &span})
	if err != nil {
		cancel()
		return download{}, err
	}
	d := download{body: answer.Body, cancel: cancel, left: aws.ToInt64(answer.ContentLength)}
	if d.left > most {
		d.close()
		return d, errors.New("the store ignores ranges")
	}
	_, total, _ := strings.Cut(aws.ToString(answer.ContentRange), "/")
	if d.total, err = strconv.ParseInt(total, 10, 64); err != nil {
		d.total = d.left
	}
	return d, nil
}

func (d *download) read(p []byte) error {
	defer time.AfterFunc(s3Silence+time.Duration(len(p)/slowestRead)*time.Second, d.cancel).Stop()
	if _, err := io.ReadFull(d.body, p); err != nil {
		d.close()
		return fmt.Errorf("%w: %s", errBrokenOff, err.Error()) // and is not the end of the file
	}
	if d.left -= int64(len(p)); d.left == 0 {
		d.close()
	}
	return nil
}

func (d *download) close() {
	if d.body != nil {
		_ = d.body.Close()
		d.cancel()
	}
	*d = download{}
}
