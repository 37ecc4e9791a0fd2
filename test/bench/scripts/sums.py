"""sums.py FOLDER...: prints the sum of part_id in each folder of Parquet, as a JSON list."""

import json
import sys

import duckdb


def main(*folders: str) -> None:
    sums = [duckdb.read_parquet(f"{folder}/*.parquet").sum("part_id").fetchall()[0][0] for folder in folders]
    print(json.dumps(sums))


if __name__ == "__main__":
    main(*sys.argv[1:])
