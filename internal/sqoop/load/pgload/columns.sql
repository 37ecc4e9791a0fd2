-- A table's columns, each with the type and the modifier that lie beneath its domains.
WITH RECURSIVE columns (name, type, modifier, generated) AS (
    SELECT attname, atttypid, atttypmod, attgenerated FROM pg_attribute
    WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT name, typbasetype, greatest(modifier, typtypmod), generated
    FROM columns JOIN pg_type t ON t.oid = type WHERE typtype = 'd'
)
SELECT name, typname, modifier, generated, format_type(type, modifier), format_type(type, -1), type
FROM columns JOIN pg_type t ON t.oid = type WHERE typtype <> 'd'
