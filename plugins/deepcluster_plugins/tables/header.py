"""Finding where a table begins, and whether its first row names the columns."""

import itertools
import re
from collections.abc import Collection, Sequence

from deepcluster_core import InputError
from deepcluster_core.toolkit.tables import MISSING, is_number, is_value

LONGEST_NAME = 8  # in words; a survey's questions are longer, but they stand above numbers or short answers
LONG_RUN = 8
JUDGED_CELLS, FEWEST_ROWS = 20_000, 8
DATE = re.compile(r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([ T][\d:]+)?|\d\d?:[\d:]+")

Cells = Sequence[str]


def used_width(cells: Cells) -> int:
    """Count the cells up to the last that is filled."""
    return max((place + 1 for place, cell in enumerate(cells) if cell), default=0)


def find_start(rows: Sequence[Cells], names: Collection[str], header: bool | None, likely: bool) -> tuple[int, bool]:
    """Return the number of title rows, and whether a header follows them.

    `names` are known to be columns' names. `likely` decides where nothing in the rows does.
    """
    width = sorted(map(used_width, rows))[len(rows) * 3 // 4]
    titles = len(list(itertools.takewhile(lambda cells: _is_title(cells, width), rows[:-1])))
    if header and titles and _is_a_commented_header(rows[titles - 1], rows[titles:], width):
        return titles - 1, True
    if header is not None:
        return titles, header
    matches = [len(set(cells) & set(names)) for cells in rows[: titles + 3]]
    if max(matches):
        return matches.index(max(matches)), True
    if _is_header(rows[titles], rows[titles + 1 :], likely):
        return titles, True
    above = rows[titles - 1] if titles else []
    if used_width(above) > 1 and _is_header(above, rows[titles:], False):
        return titles - 1, True  # a header that leaves many columns unnamed
    # With no header below them, rows of the full number of cells are data with blanks.
    return next((place for place in range(titles) if len(rows[place]) >= width), titles), False


def _is_title(cells: Cells, width: int) -> bool:
    filled = sum(map(bool, cells))
    is_comment = cells[0].startswith("# ")
    is_short = width > 1 and used_width(cells) <= width / 2
    stands_alone = width > 3 and filled == 1
    return is_comment or is_short or stands_alone


def _is_a_commented_header(cells: Cells, below: Sequence[Cells], width: int) -> bool:
    return used_width(cells) == width and not _is_header(below[0], below[1:], False)


def _is_header(first: Cells, body: Sequence[Cells], likely: bool) -> bool:
    names = values = 0
    body = body[: max(FEWEST_ROWS, JUDGED_CELLS // len(first))]
    if not any(map(is_value, first)):  # a header may come again, on each page
        body = [row for row in body if row != first]
    for place, cell in enumerate(first):
        below = [row[place] for row in body if place < len(row) and row[place].lower() not in MISSING]
        numeric = bool(below) and sum(is_value(one) for one in below) >= 0.9 * len(below)
        if cell.lower() in MISSING:
            continue
        if is_value(cell) and not (DATE.fullmatch(cell) and numeric and not any(map(DATE.fullmatch, below))):
            values += 1
        elif numeric and not cell.startswith(("<", ">")):
            names += 1
        elif cell in below or _is_a_passage_among_others(cell, below):
            values += 1
    numbers = [float(cell) for cell in first if is_number(cell)]
    if not _could_name_columns(numbers, bool(names), body):
        return names > len(numbers) / 2 or (likely and not values)
    if not names and all(cell in [row[place] for row in body if row[place:]] for place, cell in enumerate(first)):
        raise InputError(
            f"The first row, {','.join(first[:5])}, may name the columns or be data. "
            "Say which: --set data.header=true or --set data.header=false."
        )
    return True


def _is_a_passage_among_others(cell: str, below: Cells) -> bool:
    return len(cell.split()) > LONGEST_NAME and len(" ".join(below)) > 40 * len(below)


def _could_name_columns(numbers: list[float], beside_names: bool, body: Sequence[Cells]) -> bool:
    """Columns may be called 0, 1, 2; or by years; or by wavelengths, which rise where no row's values do."""
    if len(numbers) < 2 or not _rises(numbers):
        return False
    counts = all(second - first == 1 for first, second in itertools.pairwise(numbers))
    if counts and (beside_names or numbers[0] == 0 or 1900 <= numbers[0] <= 2100):
        return True
    below = ([float(cell) for cell in row if is_number(cell)] for row in body)
    return len(numbers) >= LONG_RUN and len(body) > 1 and not any(map(_rises, below))


def _rises(numbers: list[float]) -> bool:
    return all(first < second for first, second in itertools.pairwise(numbers))
