"""What a fitted clusterer shows in a notebook or a terminal."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, repr=False)
class Summary:
    """The clusters' names, sizes and descriptions."""

    clusters: pd.DataFrame

    def __repr__(self) -> str:
        lines = [
            f"{number}  {line['name']}: {line['size']:,} rows, {line['share']:.1%}\n   {line['description']}".rstrip()
            for number, line in self.clusters.iterrows()
        ]
        return "\n".join([self._heading(), *lines])

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.clusters.to_html(formatters={"size": "{:,}".format, "share": "{:.1%}".format}, justify="left")
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._heading()}</p>{table}</div>'

    def _heading(self) -> str:
        return f"{self.clusters['size'].sum():,} rows in {len(self.clusters):,} clusters"
