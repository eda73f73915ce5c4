"""The other numbers of clusters that would do."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from deepcluster_core import Evaluator, Outcome, Section, count_distinct

if TYPE_CHECKING:
    from .trials import Trial

FEWEST_ROWS, ROWS_PER_CLUSTER, MOST_ROWS = 800, 10, 2_000
NARROW = 256  # values; a network's codes fall into islands, so narrow rows are the better witness
SHOWN = 4
VERDICTS = ((0.02, "about as good"), (0.08, "plausible"), (float("inf"), "worse"))  # by the score's shortfall


class Alternatives(Evaluator):
    """Where the number of clusters was given, try some others, as 'separation' would."""

    name = "alternatives"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield the numbers that fare best."""
        if outcome.split is not None or outcome.counted:
            return
        from .trials import Trials

        own = len(outcome.result.sizes)
        x = outcome.x if outcome.x.ndim == 2 and outcome.x.shape[1] <= NARROW else outcome.codes
        trials = Trials(x, min(MOST_ROWS, max(FEWEST_ROWS, ROWS_PER_CLUSTER * own)))
        near = range(own - 2, own + 3) if own < 20 else [own]
        most = count_distinct(trials.real.x, trials.rows // 3)
        counts = {count for count in (*near, own // 2, own * 3 // 4, own * 3 // 2, 2 * own) if 2 <= count <= most}
        if own in counts and len(counts) > 1:
            yield other_numbers(sorted(map(trials.of, sorted(counts)), key=lambda trial: -trial.score), own)


def other_numbers(tried: Sequence["Trial"], own: int, details: Section | None = None) -> Section:
    """Word the trials, which come best first, for a reader who wants no figures."""
    [ours] = [trial for trial in tried if trial.clusters == own]
    others = [trial for trial in tried if trial is not ours][:SHOWN]
    table: list[tuple[object, ...]] = [("clusters", f"beside {own}")]
    for trial in others:
        shortfall = ours.score - trial.score
        is_better = shortfall < -VERDICTS[0][0] and details is None
        table.append(
            (trial.clusters, "clearer" if is_better else next(word for most, word in VERDICTS if shortfall < most))
        )

    how = "were chosen" if details else "were asked for"
    text = f"{own} clusters {how}. A quick trial of other numbers shows how clearly each would divide the data."
    metrics = {"alternatives": [dict(zip(("clusters", "verdict"), line, strict=True)) for line in table[1:]]}
    return Section(
        "Other numbers of clusters", text if others else "", table if others else (), metrics=metrics, details=details
    )
