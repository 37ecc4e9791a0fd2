package ddl

import (
	"cmp"
	"strings"
)

// A columnSpec is a column's definition as written, before the table's defaults apply.
type columnSpec struct {
	Column
	initial     literal
	bracketed   bool // initial is an expression, if only of a literal
	saysNull    bool // NULL was spelt out
	primary     bool
	bytewise    bool // BINARY, which asks for the character set's binary collation
	rowEnd      bool // the end of a system-versioned row's period
	foreignKeys []ForeignKey
}

// synonyms lists other spellings of types, with phrases before their own first words.
var synonyms = [][2]string{
	{"integer", "int"}, {"int1", "tinyint"}, {"int2", "smallint"}, {"int3", "mediumint"}, {"middleint", "mediumint"},
	{"int4", "int"}, {"int8", "bigint"}, {"dec", "decimal"}, {"numeric", "decimal"}, {"fixed", "decimal"},
	{"double precision", "double"}, {"float4", "float"}, {"float8", "double"},
	{"character varying", "varchar"}, {"char varying", "varchar"}, {"character", "char"},
	{"long varbinary", "mediumblob"}, {"long varchar", "mediumtext"},
	{"long char varying", "mediumtext"}, {"long character varying", "mediumtext"}, {"long", "mediumtext"},
	{"geomcollection", "geometrycollection"},
}

func (p *parser) column() columnSpec {
	c := columnSpec{Column: Column{Name: p.name(), Nullable: true}}
	p.typeName(&c)
	if c.Family() == Unknown {
		p.fail("column %s has the type %s, which Freshet cannot read", c.Name, c.Type)
	}
	p.typeArguments(&c.Column)
	for p.err == nil && !p.atItemEnd() && !p.at("first", "after", "partition by", "remove partitioning") {
		switch {
		case p.typeAttribute(&c) || p.columnAttribute(&c) || p.idleAttribute():
		case p.catalog: // the copy reads the values, whatever the clause does to them
			c.initial = literal{kind: expression}
			p.skip()
		default:
			p.fail("the definition of column %s has a clause that Freshet does not know", c.Name)
		}
	}
	return c
}

func (p *parser) typeName(c *columnSpec) {
	if p.accept("national") || p.at("nchar", "nvarchar") {
		c.Charset = "utf8mb3"
	}
	switch {
	case p.acceptAny("nvarchar", "nchar varchar", "nchar varying"):
		c.Type = "varchar"
	case p.accept("nchar"):
		c.Type = "char"
	case p.acceptAny("bool", "boolean"):
		c.Type, c.Length = "tinyint", 1
	case p.accept("serial"):
		c.Type, c.Unsigned, c.Nullable, c.AutoIncrement = "bigint", true, false, true
	case p.accept("real"):
		if c.Type = "double"; p.Mode&modeRealAsFloat != 0 {
			c.Type = "float"
		}
	case p.MariaDB && p.accept("json"):
		c.Type, c.Charset, c.bytewise = "longtext", "utf8mb4", true
	default:
		c.Type = p.plainTypeName()
	}
}

func (p *parser) plainTypeName() string {
	for _, synonym := range synonyms {
		if p.accept(synonym[0]) {
			return synonym[1]
		}
	}
	return strings.ToLower(p.advance().text)
}

func (p *parser) typeArguments(c *Column) {
	family := c.Family()
	if family == Enum || family == Set {
		p.list(func() { c.Labels = append(c.Labels, p.label()) })
		return
	}
	var numbers []int
	if p.is("(") {
		p.list(func() { numbers = append(numbers, p.number()) })
	}
	switch {
	case len(numbers) == 0:
		c.Length += map[Family]int{Decimal: 10, Char: 1, Bit: 1, Vector: 2048}[family]
	case len(numbers) == 2:
		c.Length, c.Scale = numbers[0], numbers[1]
	case family == Time || family == Datetime || family == Timestamp:
		if c.Scale = numbers[0]; c.Scale > 6 {
			p.fail("column %s has more than six fractional digits", c.Name)
		}
	case family == Float:
		if numbers[0] > 24 { // FLOAT(p) asks for p bits
			c.Type = "double"
		}
	case family == Year && numbers[0] == 2:
		p.fail("column %s has the type year(2), whose values are ambiguous", c.Name)
	default:
		c.Length = numbers[0]
	}
}

// label returns nil for a label that is not written as plain text.
func (p *parser) label() []byte {
	if l := p.literal(); l.kind == textLiteral {
		return []byte(l.text)
	}
	return nil
}

// typeAttribute takes a clause that bears on how values are stored.
func (p *parser) typeAttribute(c *columnSpec) bool {
	switch {
	case p.accept("unsigned"):
		c.Unsigned = true
	case p.accept("zerofill"):
		c.Unsigned, c.Zerofill = true, true
	case p.acceptAny("character set", "char set", "charset"):
		c.Charset = CharsetName(p.name())
	case p.accept("collate"):
		c.Collation = strings.ToLower(p.name())
	case p.accept("binary"):
		c.bytewise = true
	case p.accept("ascii"):
		c.Charset = "latin1"
	case p.accept("unicode"):
		c.Charset = "ucs2"
	case p.accept("byte"):
		c.Charset = Binary
	default:
		return false
	}
	return true
}

// columnAttribute takes a clause that bears on which values the column gets.
func (p *parser) columnAttribute(c *columnSpec) bool {
	switch {
	case p.accept("not null"):
		c.Nullable = false
	case p.accept("null"):
		c.Nullable, c.saysNull = true, true
	case p.accept("default"):
		c.bracketed = p.is("(")
		c.initial = p.defaultValue()
	case p.acceptAny("auto_increment", "serial default value"):
		c.AutoIncrement, c.Nullable = true, false
	case p.acceptAny("primary key", "key"):
		c.primary, c.Nullable = true, false
	case p.acceptAny("generated always as", "as"):
		c.Generated, c.rowEnd = true, p.at("row end")
		p.accept("row")
		c.ReadsDefaults = p.skipFinds("default")
	case p.is("references"):
		c.foreignKeys = append(c.foreignKeys, p.references([]string{c.Name}))
	default:
		return false
	}
	return true
}

// idleAttribute takes a clause that makes no difference to a mirror.
func (p *parser) idleAttribute() bool {
	switch {
	case p.acceptAny("signed", "unique key", "unique", "visible", "invisible", "virtual", "stored", "persistent",
		"enforced", "not enforced", "not secondary", "with system versioning", "without system versioning"):
	case p.accept("on update"):
		p.defaultValue()
	case p.accept("constraint"):
		if !p.is("check") {
			p.skip()
		}
	case p.accept("compressed"):
		if p.accept("=") {
			p.skip()
		}
	case p.acceptAny("comment", "check", "column_format", "storage", "srid", "ref_system_id",
		"engine_attribute", "secondary_engine_attribute"):
		p.accept("=")
		p.skip()
	default:
		return false
	}
	return true
}

// CharsetName returns the one name that we use for a character set.
func CharsetName(name string) string {
	if name = strings.ToLower(name); name == "utf8" {
		return "utf8mb3"
	}
	return name
}

// charsetOf returns the character set that a collation belongs to, or "" if it serves several.
func charsetOf(collation string) string {
	prefix, _, _ := strings.Cut(collation, "_")
	if prefix == "uca1400" || prefix == "default" {
		return ""
	}
	return CharsetName(prefix)
}

var asBytes = strings.NewReplacer("char", "binary", "text", "blob")

// resolve completes the column with its table's defaults.
func (c columnSpec) resolve(t *Table, d Dialect) Column {
	if c.hasCharset() {
		c.resolveCharset(t)
	} else {
		c.Charset, c.Collation = "", ""
	}
	if c.Family() == Blob && c.Length > 0 { // TEXT(n)
		c.fit(c.Length)
	}
	for i, label := range c.Labels {
		if label != nil && c.Charset != Binary {
			c.Labels[i] = []byte(strings.TrimRight(string(label), " "))
		}
	}
	c.Default, c.Constant = c.initialValue(d)
	return c.Column
}

func (c *columnSpec) resolveCharset(t *Table) {
	if strings.HasSuffix(c.Type, "binary") || strings.HasSuffix(c.Type, "blob") {
		c.Charset = Binary
	}
	if c.Charset == "" && c.Collation == "" {
		c.Collation = t.Collation
	}
	if c.Charset = cmp.Or(c.Charset, charsetOf(c.Collation), t.Charset); c.Charset == Binary {
		c.Type, c.Collation = asBytes.Replace(c.Type), ""
	} else if c.bytewise {
		c.Collation = c.Charset + "_bin"
	}
}
