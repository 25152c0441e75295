"""Runs in the Python that has pyarrow and DuckDB, and prints what they make of a folder of Parquet files, pickled.

Usage: parquet_reader.py FOLDER [SQL...]. With SQL, it gives only DuckDB's rows for each statement."""

import pickle
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet


def describe_chunk(chunk):
    statistics = chunk.statistics
    bounds = (statistics.min, statistics.max) if statistics.has_min_max else None
    return {"count": chunk.num_values, "nulls": statistics.null_count, "bounds": bounds, "codec": chunk.compression}


def read(path):
    file = pyarrow.parquet.ParquetFile(path)
    table = file.read()
    table.validate(full=True)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    return {
        "columns": [(field.name, str(field.type), field.nullable) for field in table.schema],
        "pyarrow": list(zip(*(column.to_pylist() for column in table.columns))),
        "duckdb": duckdb.sql(f"SELECT * FROM {path.stem}").fetchall(),
        "groups": [[describe_chunk(group.column(index)) for index in range(group.num_columns)] for group in groups],
    }


paths = list(Path(sys.argv[1]).iterdir())
for each in paths:
    duckdb.read_parquet(str(each)).create_view(each.stem)
answers = [duckdb.sql(sql).fetchall() for sql in sys.argv[2:]]
pickle.dump(answers or {each.name: read(each) for each in paths}, sys.stdout.buffer)
