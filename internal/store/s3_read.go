package store

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func (b *bucket) readAll(ctx context.Context, name string) ([]byte, error) {
	f, err := b.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, 0, f.Size()))
}

func (b *bucket) Pointer(ctx context.Context, name string) (string, error) {
	line, err := b.readAll(ctx, name)
	return strings.TrimSuffix(string(line), "\n"), err
}

func (b *bucket) head(ctx context.Context, name string) (*s3.HeadObjectOutput, error) {
	answer, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(name)})
	return answer, b.explain(name, err)
}

// List gives folders the present time, for they have none.
func (b *bucket) List(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := b.list(ctx, dir, new("/"))
	// An entry with no name is the empty object by which other tools show a folder.
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" || e.Name == deskMarker })
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// filesBelow returns the paths of the files in a folder, at any depth.
func (b *bucket) filesBelow(ctx context.Context, dir string) ([]string, error) {
	entries, err := b.list(ctx, dir, nil)
	files := make([]string, len(entries))
	for i, e := range entries {
		files[i] = path.Join(dir, e.Name)
	}
	return files, err
}

func (b *bucket) list(ctx context.Context, dir string, delimiter *string) (entries []Entry, err error) {
	prefix := strings.TrimPrefix(*b.key(dir)+"/", "/")
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: delimiter})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(dir, err)
		}
		for _, o := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(o.Key), prefix)
			entries = append(entries, Entry{Name: name, Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified)})
		}
		for _, p := range page.CommonPrefixes {
			name := strings.TrimPrefix(aws.ToString(p.Prefix), prefix)
			entries = append(entries, Entry{Name: strings.TrimSuffix(name, "/"), Dir: true, Modified: time.Now()})
		}
	}
	return entries, nil
}
