# --set stages.cluster.judge=my_component
# --set stages.cluster.starts=2
from deepcluster_core import Judge


class MyComponent(Judge):
    """The share of the rows' variance that lies within the clusters."""

    name = "my_component"

    def costs(self, x, codes, clusters, rng):
        def cost(assigned):
            groups = [x[assigned == cluster] for cluster in set(assigned)]
            return float(sum(len(rows) * rows.var(axis=0).sum() for rows in groups) / len(x) / x.var(axis=0).sum())

        return cost

    def collapsed(self, before, after):
        return after > 1.2 * before
