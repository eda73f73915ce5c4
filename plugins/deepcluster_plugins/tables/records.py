"""Files whose cells have types: Parquet and JSON Lines."""

import json
import logging
from pathlib import Path

import pandas as pd

from deepcluster_core import InputError, check_size
from deepcluster_core.toolkit.tables import check_width

from .delimited import read_text

log = logging.getLogger("deepcluster")


def read_parquet(path: Path) -> pd.DataFrame:
    """Return the table. An index that pandas saved is a column, and `attrs` name it."""
    from pyarrow import parquet, types

    file = parquet.ParquetFile(path)
    check_width(file.metadata.num_columns)
    check_size((file.metadata.num_rows, file.metadata.num_columns))
    columns = file.read()
    while any(types.is_struct(field.type) for field in columns.schema):
        columns = columns.flatten()
    table = columns.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    match (file.schema_arrow.pandas_metadata or {}).get("index_columns"):
        case [str(name)] if name.startswith("__index_level_") or table[name].is_unique:
            table.attrs["index"] = name
        case [{"name": name, "start": start, "stop": stop, "step": step}] if name or (start, step) != (0, 1):
            table.attrs["index"] = str(name or "__index_level_0__")
            table[table.attrs["index"]] = range(start, stop, step)
    return table


def read_json_lines(path: Path, encoding: str | None) -> pd.DataFrame:
    """Return a row for each line. The keys of an inner object become columns such as `address.city`."""
    records = {}
    for position, line in enumerate(read_text(path, encoding).split("\n")):
        try:
            records[position] = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {position + 1} is not JSON ({error}). Each line is one object.") from None
        if not isinstance(records[position], dict | None):
            raise InputError(f'{path}, line {position + 1} is not an object such as {{"age": 31}}.')
    filled = {position: _flat(record) for position, record in records.items() if record is not None}
    if blanks := max(filled, default=-1) + 1 - len(filled):
        log.info(f"{blanks:,} blank line(s) are left out. The others keep their ids.")
    check_width(len({key for record in filled.values() for key in record}))
    return pd.DataFrame(list(filled.values()), index=list(filled), dtype=object).infer_objects()


def _flat(record: dict[str, object]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[key] = value
    return flat
