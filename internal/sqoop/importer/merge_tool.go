package importer

import (
	"context"
	"fmt"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/sqoop/codegen"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/directory"
	"freshet/internal/sqoop/line"
	"freshet/internal/store"
	"freshet/sink/files"
)

// Merge runs the merge tool.
func Merge(ctx context.Context, o *line.Options, c *console.Console) error {
	var inputs []input
	for _, dir := range []string{o.Merge.Onto, o.Merge.NewData} {
		tree, name, err := store.OpenParent(ctx, o.Address(dir))
		if err != nil {
			return err
		}
		defer func() { _ = tree.Close() }()
		found, err := listInputs(ctx, tree, name)
		if err != nil {
			return err
		}
		inputs = append(inputs, found...)
	}
	class, err := mergeClass(ctx, o, inputs)
	if err != nil {
		return err
	}
	if err := readAs(ctx, inputs, parsing(class)); err != nil {
		return err
	}
	f := &Files{Address: o.Address(o.TargetDir), Memory: o.Memory, Console: c}
	defer f.Close()
	if err := f.Prepare(ctx, Source{Layout: class.Layout}); err != nil {
		return err
	}
	if err := f.writeMerged(ctx, inputs, o.MergeKey); err != nil {
		return err
	}
	return f.Commit(ctx, directory.Mark{})
}

func listInputs(ctx context.Context, tree store.Tree, dir string) ([]input, error) {
	if exists, err := tree.Exists(ctx, dir); err != nil {
		return nil, err
	} else if !exists {
		return nil, fault.New("Input path does not exist: "+tree.URL(dir), "name the directories of two imports with --onto and --new-data")
	}
	entries, err := tree.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	return dataFiles(tree.URL(dir), entries, func(ctx context.Context, name string) (store.File, error) { return tree.Open(ctx, dir+"/"+name) })
}

// mergeClass takes the format from the first file, which is an old one if there is any. Text and SequenceFiles need their jar.
func mergeClass(ctx context.Context, o *line.Options, inputs []input) (class codegen.Class, err error) {
	found := files.Layout{Format: record.Text}
	if len(inputs) > 0 {
		if found, err = inputs[0].describe(ctx); err != nil {
			return class, err
		}
	}
	if len(found.Fields) > 0 {
		return codegen.Class{Layout: found}, nil
	}
	if class, err = codegen.Find(o.ClassName, o.JarFile); err != nil {
		return class, fmt.Errorf("a %s file does not name its columns: %w", found.Format, err)
	}
	class.Layout.Format = found.Format
	return class, nil
}

// parsing returns how a class reads. Unlike in Sqoop, its NULLs are those that it writes unless it was told otherwise.
func parsing(class codegen.Class) files.Layout {
	const unset = "null"
	l := class.Layout
	l.Unquote = class.Input.Enclose != l.Delimiters.Enclose || class.Input.EncloseAll != l.Delimiters.EncloseAll
	if l.Delimiters = class.Input; class.Input.NullString == unset {
		l.Delimiters.NullString = class.Layout.Delimiters.NullString
	}
	if class.Input.NullNonString == unset {
		l.Delimiters.NullNonString = class.Layout.Delimiters.NullNonString
	}
	return l
}
