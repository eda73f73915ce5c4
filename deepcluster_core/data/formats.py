"""How to convert a file that no source reads."""

from pathlib import Path

PANDAS_READERS = {
    ".json": "json", ".feather": "feather", ".arrow": "feather", ".orc": "orc", ".dta": "stata", ".sav": "spss",
    ".sas7bdat": "sas", ".xpt": "sas", ".xml": "xml", ".pkl": "pickle", ".pickle": "pickle",
}  # fmt: skip
ADVICE = {
    (".xls", ".xlsb", ".ods", ".numbers"): "Open it in a spreadsheet, and save it as .xlsx or CSV.",
    (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst"): "Unpack it first.",
    (".db", ".sqlite", ".sqlite3"): 'Export a table: sqlite3 -header -csv FILE "select * from TABLE" > table.csv',
    (".rds", ".rda", ".rdata"): 'Load it in R, and then: write.csv(x, "table.csv", row.names = FALSE)',
    (".pdf", ".doc", ".docx", ".rtf", ".html"): "Save each document as .txt, and give their folder.",
}


def conversion_of(path: Path) -> str:
    """Return one line of advice."""
    suffix = path.suffix.lower()
    if suffix in PANDAS_READERS:
        return f"Convert it in Python: pandas.read_{PANDAS_READERS[suffix]}({path.name!r}).to_parquet('table.parquet')"
    otherwise = "Save a table as CSV or Parquet, and an array as .npy. 'dcluster list' shows the sources."
    return next((advice for suffixes, advice in ADVICE.items() if suffix in suffixes), otherwise)
