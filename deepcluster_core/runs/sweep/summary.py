"""A sweep's means, deviations and ranks: as CSV, and as tables for a paper."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deepcluster_core.interfaces.evaluator import Headline
from deepcluster_core.runs.sweep.plan import Planned

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
LATEX |= {letter: f"\\{letter}" for letter in "&%$#_{}"}
SECONDS = Headline("seconds", "seconds")


@dataclass(frozen=True)
class Cell:
    """A mean and a deviation, as text."""

    mean: str
    deviation: str = ""
    is_best: bool = False
    note: str = ""


@dataclass(frozen=True)
class Table:
    """One score, with a row for each method and a column for each data set."""

    caption: str
    header: list[str]
    rows: dict[str, list[Cell]]


class Summary:
    """`results` has the numbers of each planned run, or None for one that has not succeeded."""

    def __init__(self, runs: Sequence[Planned], results: Sequence[Mapping[str, float] | None]) -> None:
        names = pd.DataFrame(
            {"method": method, "recipe": run.recipe_name, "case": run.case, "data": run.data_name}
            for run, method in zip(runs, _methods(runs), strict=True)
        )
        numbers = pd.DataFrame([dict(result or {}) for result in results], dtype=float)
        self.scores = list(numbers)
        every = pd.concat([names, numbers], axis=1).assign(done=[result is not None for result in results])
        groups = every.groupby(list(names), sort=False)

        lines = groups["done"].agg(runs="sum", planned="size")
        for score in self.scores:
            lines[f"{score}_mean"], lines[f"{score}_std"] = groups[score].mean(), groups[score].std()
        self.lines = lines.reset_index()
        headlines = {one.score: one for run in runs for evaluator in run.recipe.evaluate for one in evaluator.headlines}
        self.headlines = [one for one in headlines.values() if one.compares and one.score in self.scores]

    def records(self) -> list[dict[str, Any]]:
        """Return the lines of `summary.csv`."""
        lines = self.lines.copy()
        for headline in self.headlines:
            lines[f"{headline.score}_mean_rank"] = lines["method"].map(self._mean_ranks(headline.score))
        lines = lines.drop(columns=["method", "planned", *([] if lines["case"].any() else ["case"])])
        return lines.astype(object).where(lines.notna(), None).to_dict("records")

    def tables(self) -> list[Table]:
        """Return one for each score that compares runs, or else one of the seconds."""
        return [self._table(one) for one in self.headlines or [SECONDS] if one.score in self.scores]

    def _mean_ranks(self, score: str) -> pd.Series:
        """Only the data sets on which every method has a result count. Ties share their places."""
        means = self.lines.pivot_table(f"{score}_mean", "method", "data").dropna(axis=1)
        return means.round(12).rank(ascending=False).mean(axis=1)

    def _table(self, headline: Headline) -> Table:
        score, sets = headline.score, list(self.lines["data"].unique())
        scale, digits = (100, 1) if headline.percent else (1, 1 if headline is SECONDS else 3)
        compares = self.lines["method"].nunique() > 1 and headline is not SECONDS
        best = self.lines.groupby("data")[f"{score}_mean"].max()

        rows = {method: [Cell("")] * len(sets) for method in self.lines["method"].unique()}
        for line in self.lines.to_dict("records"):
            mean, deviation = line[f"{score}_mean"], line[f"{score}_std"]
            texts = ["" if pd.isna(value) else f"{scale * value:.{digits}f}" for value in (mean, deviation)]
            note = f"({line['runs']} of {line['planned']} runs)" if line["runs"] < line["planned"] else ""
            is_best = compares and mean >= best[line["data"]] - 1e-12
            rows[line["method"]][sets.index(line["data"])] = Cell(texts[0], texts[1], is_best, note)

        ranks = self._mean_ranks(score).dropna() if compares else pd.Series()
        if len(ranks):
            for method, cells in rows.items():
                cells.append(Cell(f"{ranks[method]:.2f}" if method in ranks else ""))
        title = headline.caption[:1].upper() + headline.caption[1:] + (" in percent" if headline.percent else "")
        caption = f"{title}: the mean and the standard deviation of {self.lines['planned'].max()} run(s)"
        return Table(caption, ["method", *sets, *(["mean rank"] if len(ranks) else [])], rows)


def _methods(runs: Sequence[Planned]) -> list[str]:
    """A case needs no recipe's name beside it if there is only one, or if it has its own name and recipe."""
    has_one_recipe = len({run.recipe_name for run in runs}) == 1
    recipes_of = Counter(case for case, _ in {(run.case, run.recipe_name) for run in runs})
    return [
        run.case
        if run.case and recipes_of[run.case] == 1 and (has_one_recipe or (run.variant.name and run.variant.recipe))
        else f"{run.recipe_name} {run.case}".strip()
        for run in runs
    ]


def as_text(cell: Cell, bold: str = "{}", sign: str = "±") -> str:
    """Write a cell. `bold` has the best one's markup."""
    mean = bold.format(cell.mean) if cell.is_best else cell.mean
    return " ".join(filter(None, [mean, cell.deviation and f"{sign} {cell.deviation}", cell.note]))


def as_markdown(tables: Sequence[Table]) -> str:
    """Return `summary.md`."""

    def escaped(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&$]|\b_|_\b)", r"\\\1", " ".join(text.split()))

    lines = []
    for table in tables:
        rows = [[escaped(name), *(as_text(cell, "**{}**") for cell in cells)] for name, cells in table.rows.items()]
        rows = [list(map(escaped, table.header)), ["---", *["---:"] * (len(table.header) - 1)], *rows]
        lines += [f"{table.caption}.", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join(lines)


def as_latex(tables: Sequence[Table]) -> str:
    """Return `summary.tex`, which needs no package."""

    def escaped(text: str) -> str:
        return "".join(LATEX.get(letter, letter) for letter in " ".join(text.split()))

    lines = []
    for table in tables:
        rows = [
            " & ".join([escaped(name), *(as_text(cell, r"\textbf{{{}}}", r"$\pm$") for cell in cells)]) + r" \\"
            for name, cells in table.rows.items()
        ]
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{escaped(table.caption)}.}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\hline"]
        lines += [" & ".join(map(escaped, table.header)) + r" \\", r"\hline", *rows, r"\hline"]
        lines += [r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)
