"""What `refine` is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from deepcluster_core.errors import InputError
from deepcluster_core.model.clusters import ClusterMap

LONGEST_NAME = 200
MOST_CLUSTERS = 1_000


@dataclass(frozen=True)
class Edits:
    """What to change. Clusters go by their numbers before the change."""

    merges: Sequence[Sequence[int]] = ()
    splits: Mapping[int, int] = field(default_factory=dict)
    """Clusters, each with its number of parts."""
    names: Mapping[int, str] = field(default_factory=dict)
    clusters: int | str | None = None
    has_hints: bool = False

    @property
    def start_again(self) -> bool:
        """Whether all the rows are clustered anew."""
        return self.clusters is not None or self.has_hints

    def check(self, cluster_map: ClusterMap) -> None:
        """Refuse what cannot be done to these clusters."""
        moved = [*(cluster for merge in self.merges for cluster in merge), *self.splits]
        if not (moved or self.names or self.start_again):
            raise InputError("Say what to change: --merge 2,3, --split 0, --name 1=NAME, -k 8 or --hints FILE.")
        if self.start_again and (moved or self.names):
            raise InputError("-k and --hints make new clusters. Merge, split or name those in another refine.")

        count = len(cluster_map.names)
        for cluster in [*moved, *self.names]:
            if not 0 <= cluster < count:
                raise InputError(f"There is no cluster {cluster}. The run's are 0 to {count - 1}.")
            if moved.count(cluster) > 1:
                raise InputError(f"Cluster {cluster} is merged or split twice. Give all of one merge together: 1,2,3.")
        if any(len(merge) < 2 for merge in self.merges) or any(parts < 2 for parts in self.splits.values()):
            raise InputError("A merge needs two clusters or more, and a split two parts or more.")
        left = count - len(moved) + len(self.merges) + sum(self.splits.values())
        if not 2 <= left <= MOST_CLUSTERS:
            raise InputError(f"That would leave {left:,} cluster(s), and a run has from 2 to {MOST_CLUSTERS:,}.")
        self._check_names(cluster_map)

    def _check_names(self, cluster_map: ClusterMap) -> None:
        for cluster, name in self.names.items():
            if not (name.strip() and len(name) <= LONGEST_NAME and name.isprintable()):
                raise InputError(f"The name of cluster {cluster} has to be one line of up to {LONGEST_NAME} letters.")
            if cluster in self.splits:
                raise InputError(f"Cluster {cluster} is split, so name its parts in another refine.")
        for merge in self.merges:
            if len({self.names[cluster] for cluster in merge if cluster in self.names}) > 1:
                raise InputError(f"The merged clusters {' and '.join(map(str, merge))} can have only one name.")

        given = {cluster: cluster_map.names[cluster] for cluster in cluster_map.named_by_user} | dict(self.names)
        home = {cluster: merge[0] for merge in self.merges for cluster in merge}
        bearers: dict[str, int] = {}
        for cluster, name in given.items():
            other = bearers.setdefault(name.casefold(), cluster)
            if home.get(other, other) != home.get(cluster, cluster):
                raise InputError(f"Clusters {other} and {cluster} would both be '{name}'. Merge them, or rename one.")

    def steps(self, before: Sequence[str]) -> list[str]:
        """Say what is done, given the clusters' names."""
        steps = [f"Merged {' and '.join(f'{one} ({before[one]})' for one in merge)}" for merge in self.merges]
        steps += [f"Split {cluster} ({before[cluster]}) into {parts}" for cluster, parts in self.splits.items()]
        steps += [f"Renamed {cluster} ({before[cluster]}) to {name}" for cluster, name in self.names.items()]
        if self.clusters is not None:
            steps.append(f"Clustered again, with the number of clusters {self.clusters}")
        return [*steps, "Followed hints"] if self.has_hints else steps
