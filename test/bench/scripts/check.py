"""check.py COLUMNS EXPORT FOLDER: compares a folder of Parquet with the source's TSV export, by hashes of the rows.

Prints the count of rows if they are equal, and fails with a sample if they are not.
"""

import sys

import duckdb


def main(columns: str, export: str, folder: str) -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
    db.execute("SET enable_progress_bar = false; SET memory_limit = '6GB'")
    db.execute(f"CREATE TABLE declared ({columns})")
    declared, mirror = db.table("declared"), db.read_parquet(f"{folder}/*.parquet")
    types = {name: str(kind) for name, kind in zip(declared.columns, declared.types, strict=True)}
    types |= {name: "VARCHAR" for name, kind in types.items() if kind in ("UUID", "JSON")}
    found = {name: str(kind) for name, kind in zip(mirror.columns, mirror.types, strict=True)}
    if list(found.items()) != list(types.items()):
        sys.exit(f"the mirror has the columns {found}, the source {types}")

    options = r"delim = '\t', quote = '', header = false, nullstr = '\N', auto_detect = false"
    source = db.sql(f"FROM read_csv('{export}', columns = {types}, {options})")
    summary = f"count(*), sum(hash({', '.join(types)}))"
    want, got = source.aggregate(summary).fetchall()[0], mirror.aggregate(summary).fetchall()[0]
    if got != want:
        missing = source.except_(mirror).limit(3).fetchall()
        sys.exit(f"the mirror has {got[0]} rows and the source {want[0]}; among those that it lacks are {missing}")
    print(want[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
