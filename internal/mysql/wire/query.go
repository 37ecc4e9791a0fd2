package wire

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Result is a small result in text form, in which NULL is the empty string.
type Result struct {
	Names []string
	Rows  [][]string
}

// First returns the first row, or a row of empty strings if there is none.
func (r Result) First() []string {
	if len(r.Rows) == 0 {
		return make([]string, len(r.Names))
	}
	return r.Rows[0]
}

// Get returns the named column of the first row, or "".
func (r Result) Get(name string) string {
	if i := slices.Index(r.Names, name); i >= 0 {
		return r.First()[i]
	}
	return ""
}

// Field describes a column of a result.
type Field struct {
	Name string
	Type byte
	// Length counts bytes, in the result's character set.
	Length, Decimals int
	Collation, Flags int
}

// Exec runs statements in turn.
func (c *Conn) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := c.Query(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Query runs a statement and gathers its result.
func (c *Conn) Query(ctx context.Context, statement string) (result Result, err error) {
	_, err = c.Show(ctx, statement, func(fields []Field) (func([][]byte) error, error) {
		for _, f := range fields {
			result.Names = append(result.Names, f.Name)
		}
		return func(raw [][]byte) error {
			values := make([]string, len(raw))
			for i := range raw {
				values[i] = string(raw[i])
			}
			result.Rows = append(result.Rows, values)
			return nil
		}, nil
	})
	return result, err
}

// textRow fills values from a row in text form, with nil for NULL.
func textRow(values [][]byte, message []byte) error {
	const null = 0xfb
	in := Cursor{Rest: message}
	for i := range values {
		if values[i] = nil; len(in.Rest) > 0 && in.Rest[0] == null {
			in.Bytes(1)
		} else {
			values[i] = in.Field()
		}
	}
	return in.Err()
}

// Stream runs a query in the binary protocol. It shows the result's columns to
// begin, and then each row, undecoded and valid for that call only, to each.
func (c *Conn) Stream(ctx context.Context, query string, begin func([]Field) error, each func([]byte) error) error {
	return c.Do(ctx, func() error {
		id, _, err := c.prepare(query)
		if err != nil {
			return err
		}
		const noCursor, once = 0, 1
		if err := c.Send(mysql.COM_STMT_EXECUTE, append(id, noCursor, once, 0, 0, 0)); err != nil {
			return err
		}
		fields, err := c.readHeader()
		if err == nil {
			err = begin(fields)
		}
		if err == nil {
			err = c.readList(each)
		}
		if closeErr := c.Send(mysql.COM_STMT_CLOSE, id); err == nil {
			err = closeErr
		}
		return err
	})
}

// Describe returns the columns of a query without running it.
func (c *Conn) Describe(ctx context.Context, query string) (fields []Field, err error) {
	err = c.Do(ctx, func() error {
		var id []byte
		if id, fields, err = c.prepare(query); err != nil {
			return err
		}
		return c.Send(mysql.COM_STMT_CLOSE, id)
	})
	return fields, err
}

// prepare returns the id and the columns of a new statement.
func (c *Conn) prepare(query string) (id []byte, fields []Field, err error) {
	if err := c.Send(mysql.COM_STMT_PREPARE, []byte(query)); err != nil {
		return nil, nil, err
	}
	message, err := c.read()
	if err != nil {
		return nil, nil, err
	}
	in := Cursor{Rest: message[1:]}
	id = slices.Clone(in.Bytes(4))
	if columns, parameters := in.Int(2), in.Int(2); columns == 0 || parameters != 0 {
		return nil, nil, errors.New("the query has no columns, or has a ? for a parameter")
	}
	fields, err = c.readFields()
	return id, fields, err
}

// readHeader returns a result's columns, or none for a statement without a result.
func (c *Conn) readHeader() (fields []Field, err error) {
	message, err := c.read()
	if err != nil || message[0] == mysql.OK_HEADER {
		return nil, err
	}
	if message[0] == mysql.LocalInFile_HEADER {
		return nil, errWantsFile
	}
	return c.readFields()
}

func (c *Conn) readFields() (fields []Field, err error) {
	err = c.readList(func(message []byte) error {
		in := Cursor{Rest: message}
		for range 4 { // catalog, database, table and its alias
			in.Field()
		}
		f := Field{Name: string(in.Field())}
		in.Field()  // the original name
		in.Bytes(1) // the length of what follows
		f.Collation, f.Length, f.Type, f.Flags, f.Decimals = in.Int(2), in.Int(4), byte(in.Int(1)), in.Int(2), in.Int(1)
		fields = append(fields, f)
		return in.Err()
	})
	return fields, err
}

// readList hands on messages up to the next end marker.
func (c *Conn) readList(each func([]byte) error) error {
	for {
		message, err := c.read()
		if err != nil || IsEnd(message) {
			return err
		}
		if err := each(message); err != nil {
			return err
		}
	}
}

// IsEnd reports whether a message marks the end of a list.
func IsEnd(message []byte) bool { return len(message) < 9 && message[0] == mysql.EOF_HEADER }

// ParseError returns the error in an error message.
func ParseError(message []byte) error {
	in := Cursor{Rest: message[1:]}
	e := &mysql.MyError{Code: uint16(in.Int(2)), State: mysql.DEFAULT_MYSQL_STATE}
	if len(in.Rest) > 5 && in.Rest[0] == '#' {
		e.State = string(in.Bytes(6)[1:])
	}
	e.Message = string(in.Rest)
	return e
}

// Is reports whether err is an error from the server with one of the codes.
func Is(err error, codes ...uint16) bool {
	e, ok := errors.AsType[*mysql.MyError](err)
	return ok && slices.Contains(codes, e.Code)
}

// Denied reports whether the server refused a statement for want of a right.
func Denied(err error) bool {
	return Is(err, mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_ACCESS_DENIED_ERROR, mysql.ER_DBACCESS_DENIED_ERROR,
		mysql.ER_TABLEACCESS_DENIED_ERROR, mysql.ER_COLUMNACCESS_DENIED_ERROR, mysql.ER_KILL_DENIED_ERROR)
}

// Missing reports whether a statement named a table or database that does not exist.
func Missing(err error) bool { return Is(err, mysql.ER_NO_SUCH_TABLE, mysql.ER_BAD_DB_ERROR) }

// Identifier quotes a name, which may be qualified.
func Identifier(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}

var escaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`)

// Literal quotes text, for a session in UTF-8 that honours backslashes.
func Literal(text string) string { return "'" + escaper.Replace(text) + "'" }
