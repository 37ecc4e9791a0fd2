package database

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"freshet/internal/fault"
	"freshet/internal/postgres"
	"freshet/internal/record"
	"freshet/internal/source"
)

const moneyOID = 790

// driverTypes are those of PostgreSQL's JDBC driver, each with its display size where that is fixed.
var driverTypes = map[uint32]struct {
	jdbcType
	width int
}{
	pgtype.Int2OID:        {jdbcType{record.SQLSmallInt, record.Integer}, 6},
	pgtype.Int4OID:        {jdbcType{record.SQLInteger, record.Integer}, 11},
	pgtype.Int8OID:        {jdbcType{record.SQLBigInt, record.Long}, 20},
	pgtype.OIDOID:         {jdbcType{record.SQLBigInt, record.Long}, 10},
	pgtype.Float4OID:      {jdbcType{record.SQLReal, record.Float}, 15},
	pgtype.Float8OID:      {jdbcType{record.SQLDouble, record.Double}, 25},
	moneyOID:              {jdbcType{record.SQLDouble, record.Double}, 0},
	pgtype.NumericOID:     {jdbcType{record.SQLNumeric, record.Decimal}, 0},
	pgtype.BoolOID:        {jdbcType{record.SQLBit, record.Boolean}, 1},
	pgtype.BitOID:         {jdbcType{record.SQLBit, record.Boolean}, 0},
	pgtype.QCharOID:       {jdbcType{record.SQLChar, record.String}, 1},
	pgtype.BPCharOID:      {jdbcType{record.SQLChar, record.String}, 0},
	pgtype.VarcharOID:     {jdbcType{record.SQLVarChar, record.String}, 0},
	pgtype.TextOID:        {jdbcType{record.SQLVarChar, record.String}, 0},
	pgtype.NameOID:        {jdbcType{record.SQLVarChar, record.String}, 0},
	pgtype.DateOID:        {jdbcType{record.SQLDate, record.Date}, 13},
	pgtype.TimeOID:        {jdbcType{record.SQLTime, record.Time}, 15},
	pgtype.TimetzOID:      {jdbcType{record.SQLTime, record.Time}, 21},
	pgtype.TimestampOID:   {jdbcType{record.SQLTimestamp, record.Timestamp}, 29},
	pgtype.TimestamptzOID: {jdbcType{record.SQLTimestamp, record.Timestamp}, 35},
	pgtype.ByteaOID:       {jdbcType{record.SQLBinary, record.Bytes}, 0},
	pgtype.XMLOID:         {jdbcType{record.SQLXML, ""}, 0},
}

// categoryTypes go by pg_type.typcategory, for all other types.
var categoryTypes = map[string]jdbcType{"A": {record.SQLArray, ""}, "E": {record.SQLVarChar, record.String}}

// size reads the precision and the scale out of a type's modifier.
func size(oid uint32, modifier int32) (precision, scale int) {
	const header = 4
	switch packed := int(modifier) - header; {
	case modifier < 0:
	case oid == pgtype.NumericOID:
		return packed >> 16, (packed&0x7ff ^ 1024) - 1024
	case oid == pgtype.BPCharOID, oid == pgtype.VarcharOID:
		return packed, 0
	case oid == pgtype.BitOID, oid == pgtype.VarbitOID:
		return int(modifier), 0
	}
	return 0, 0
}

func displaySize(f pgconn.FieldDescription) int {
	width := driverTypes[f.DataTypeOID].width
	switch precision, scale := size(f.DataTypeOID, f.TypeModifier); {
	case f.DataTypeOID == pgtype.TimeOID && f.TypeModifier == 0:
		return len("00:00:00")
	case f.DataTypeOID == pgtype.TimeOID && f.TypeModifier > 0:
		return len("00:00:00.") + max(int(f.TypeModifier), 2)
	case width > 0:
		return width
	case precision == 0:
		return math.MaxInt32
	case f.DataTypeOID == pgtype.NumericOID:
		return 1 + precision + min(max(scale, 0), 1)
	default:
		return precision
	}
}

func (db *postgresDB) Describe(ctx context.Context, query string) ([]record.Field, error) {
	var columns []postgres.Column
	err := db.pool.With(ctx, func(s postgresSession) (err error) {
		columns, err = s.Describe(ctx, query)
		return err
	})
	if err != nil {
		return nil, err
	}
	return db.fields(ctx, columns)
}

func (db *postgresDB) Mirrored(ctx context.Context, t source.Table) ([]record.Field, error) {
	d, err := postgres.Native(t)
	if err != nil {
		return nil, err
	}
	return db.fields(ctx, d.Columns)
}

func (db *postgresDB) CheckMirrored(ctx context.Context, t source.Table, columns []string) error {
	const byView = "make a view of the table, and follow that with --incremental"
	d, err := postgres.Native(t)
	if err != nil {
		return err
	}
	for _, c := range d.Omitted {
		if len(columns) == 0 || Find(columns, c.Name) >= 0 {
			return fault.New(fmt.Sprintf("its column %q is generated, and this server does not log it", c.Name), "name the others with --columns; or "+byView)
		}
	}
	heirs, err := db.query(ctx, fmt.Sprintf("SELECT c.oid::regclass FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class c ON c.oid = inhrelid "+
		"WHERE inhparent = %d AND NOT c.relispartition LIMIT 1", d.OID))
	if len(heirs) > 0 {
		return fault.New(fmt.Sprintf("an import of it has the rows of %s too, which inherits from it, and --follow would not", heirs[0][0]), byView)
	}
	return err
}

func (db *postgresDB) fields(ctx context.Context, columns []postgres.Column) ([]record.Field, error) {
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = fmt.Sprintf("(%d, %d::oid, %d)", i, c.Base, c.Modifier)
	}
	rows, err := db.query(ctx, "SELECT format_type(id, modifier), (SELECT typcategory FROM pg_catalog.pg_type WHERE oid = id) FROM (VALUES "+
		strings.Join(types, ", ")+") c(n, id, modifier) ORDER BY n")
	fields := make([]record.Field, len(rows))
	for i, r := range rows {
		c := columns[i]
		t := driverTypes[c.Base].jdbcType
		if t.sql == 0 {
			t = categoryTypes[r[1]]
		}
		if t.sql == 0 || c.Base == pgtype.BitOID && c.Modifier > 1 {
			t = jdbcType{sql: record.SQLOther}
		}
		c.Declared = r[0]
		fields[i] = record.Field{Column: c.Mirror(), SQL: t.sql, Java: t.java}
		fields[i].Precision, fields[i].Scale = size(c.Base, c.Modifier)
	}
	return fields, err
}
