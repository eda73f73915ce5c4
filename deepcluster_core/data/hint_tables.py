"""Reading hints from a table, and refusing those that cannot be true."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.hints import Hints
from deepcluster_core.data.labels import MAX_CLASSES, as_text
from deepcluster_core.data.rows import form_of
from deepcluster_core.data.text import decode
from deepcluster_core.errors import InputError, first_few

MAX_HINTS = 100_000
MOST_PROBLEMS = 10
ANSWERS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
FORMS = "Hints need the columns id and label, or id, other and same (yes or no)."

Line = tuple[int, dict[str, str]]
"""A line's number, and its cells."""


def read_hints(path: Path, dataset: Dataset) -> Hints:
    """Read a CSV, TSV, .xlsx or Parquet file."""
    if not path.is_file():
        raise InputError(f"--hints {path}: there is no such file.")
    try:
        if path.suffix.lower() == ".xlsx":
            table = pd.read_excel(path, dtype=object, keep_default_na=False)
        elif path.suffix.lower() == ".parquet":
            table = pd.read_parquet(path)
        else:
            text = decode(path.read_bytes(), path, "cp1252")
            separator = max(",;\t", key=text.partition("\n")[0].count)
            cells = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False}
            table = pd.read_csv(io.StringIO(text), sep=separator, header=None, **cells)
            table = table[1:].set_axis(table.iloc[0], axis=1)
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as hints ({str(error).strip()}). {FORMS}") from None
    table = table.rename(columns=lambda name: str(name).strip().lower())
    if "id" in table:
        _check_one_meaning(table, dataset, path)
    elif dataset.ids is None:
        table = table.rename(columns={"row": "id"})
    return hints_in(table, dataset.ids or range(dataset.x.shape[0]), str(path))


def _check_one_meaning(table: pd.DataFrame, dataset: Dataset, path: Path) -> None:
    """Without --id the ids are positions, and the data may have a column `id` that counts otherwise."""
    columns = {**(dataset.x if form_of(dataset.x) == "table" else {}), **dataset.side}
    name = next((name for name in columns if name.strip().lower() == "id"), None)
    if name is None or dataset.ids is not None:
        return
    own = [as_text(cell).strip() for cell in columns[name]]
    hinted = {cells["id"] for _, cells in _lines(table)}
    if own != list(map(str, range(len(own)))) and not hinted.isdisjoint(own):
        raise InputError(
            f"The ids in {path} may be those of the data's column '{name}', or positions as in assignments.csv. "
            f"For the first, fit with --id {name}. For the second, rename the hints' column 'id' to 'row'."
        )


def hints_in(table: pd.DataFrame, ids: Sequence[object], where: str) -> Hints:
    """Check a table of hints against the rows' ids. Its header is line 1."""
    table = table.rename(columns=lambda name: str(name).strip().lower())
    if not ({"id", "label"} <= set(table) or {"id", "other", "same"} <= set(table)):
        raise InputError(f"{where} has the columns {first_few(list(table), 8)}. {FORMS}")
    if len(table) > MAX_HINTS:
        raise InputError(f"{where} has {len(table):,} lines, and the limit is {MAX_HINTS:,}.")

    reading = _Reading(ids)
    for line in _lines(table):
        reading.take(*line)
    if problems := reading.problems or list(reading.contradictions()):
        shown = [f"{where}, line {line}: {text}" for line, text in problems[:MOST_PROBLEMS]]
        rest = [f"And {len(problems) - MOST_PROBLEMS:,} more."] if len(problems) > MOST_PROBLEMS else []
        raise InputError("\n".join([*shown, *rest]))
    if not (reading.labelled or reading.pairs):
        raise InputError(f"{where} has no hints below its header.")
    if len(reading.classes) > MAX_CLASSES:
        raise InputError(f"{where} names {len(reading.classes):,} classes, and the limit is {MAX_CLASSES:,}.")
    return Hints(sorted(set(reading.labelled.values())), sorted(set(reading.pairs.values())), reading.classes)


def _lines(table: pd.DataFrame) -> Iterator[Line]:
    table = table.loc[:, ~table.columns.duplicated()].reindex(columns=["id", "label", "other", "same"])
    for number, cells in enumerate(table.astype(object).fillna("").to_dict("records"), 2):
        yield number, {name: as_text(cell).strip() for name, cell in cells.items()}


class _Reading:
    """The hints so far, by their lines."""

    def __init__(self, ids: Sequence[object]) -> None:
        self.ids = [as_text(one).strip() for one in ids]
        self.row_of, self.uses = {name: row for row, name in enumerate(self.ids)}, Counter(self.ids)
        self.classes: list[str] = []
        self.number_of: dict[str, int] = {}
        self.labelled: dict[int, tuple[int, int]] = {}
        self.pairs: dict[int, tuple[int, int, bool]] = {}
        self.problems: list[tuple[int, str]] = []

    def take(self, line: int, cells: dict[str, str]) -> None:
        """A line without a label or an answer is one that the user has not filled in."""
        try:
            if cells["label"]:
                self.labelled[line] = self._row(cells["id"]), self._number(cells["label"])
            if cells["same"]:
                if cells["same"].lower() not in ANSWERS:
                    raise InputError(f"'same' has to be yes or no, not '{cells['same']}'.")
                self.pairs[line] = self._row(cells["id"]), self._row(cells["other"]), ANSWERS[cells["same"].lower()]
        except InputError as error:
            self.problems.append((line, str(error)))

    def contradictions(self) -> Iterator[tuple[int, str]]:
        """Join the rows that belong together, also by way of others. Then find those that are also to be apart."""
        together = DisjointSet(row for pair in self.pairs.values() for row in pair[:2])
        for first, second, same in self.pairs.values():
            if same:
                together.merge(first, second)

        labels: dict[int, tuple[int, int]] = {}
        for line, (row, number) in self.labelled.items():
            together.add(row)
            earlier, known = labels.setdefault(together[row], (line, number))
            if known != number:
                ours, theirs = self.classes[number], self.classes[known]
                yield line, f"'{self.ids[row]}' is '{ours}' here, but line {earlier} makes it '{theirs}'."

        for line, (first, second, same) in self.pairs.items():
            classes = [labels[together[row]][1] for row in (first, second) if together[row] in labels]
            share_a_label = len(classes) == 2 and classes[0] == classes[1]
            if not same and (together.connected(first, second) or share_a_label):
                names = f"'{self.ids[first]}' and '{self.ids[second]}'"
                yield line, f"{names} are apart here, which contradicts {self._reason(first, together)}."

    def _reason(self, row: int, together: DisjointSet) -> str:
        lines = [str(line) for line, pair in self.pairs.items() if pair[2] and together.connected(row, pair[0])]
        lines += [str(line) for line, (other, _) in self.labelled.items() if together.connected(row, other)]
        return f"line {first_few(lines, 5)}" if lines else "itself"

    def _row(self, name: str) -> int:
        if name not in self.row_of:
            # assignments.csv puts ' before an id that looks like a formula, and pandas writes 7 as 7.0.
            name = name.removeprefix("'").removesuffix(".0")
        if name not in self.row_of:
            raise InputError(f"no row has the id '{name}'. The ids are {first_few(self.ids[:4], 3)}")
        if self.uses[name] > 1:
            raise InputError(f"{self.uses[name]:,} rows have the id '{name}', so it is unclear which is meant.")
        return self.row_of[name]

    def _number(self, label: str) -> int:
        """Case and spacing do not count."""
        label = " ".join("".join(letter if letter.isprintable() else " " for letter in label).split())
        number = self.number_of.setdefault(label.casefold(), len(self.classes))
        if number == len(self.classes):
            self.classes.append(label)
        return number
