"""The links of a clustering that most deserve a person's answer."""

import numpy as np

from gemsql.matching.entities.groups import Groups
from gemsql.matching.entities.links import links_of
from gemsql.matching.entities.resolution import Links, Resolution
from gemsql.matching.entities.rules import Decisions, Reason, Rules
from gemsql.matching.search.pairs import pair_keys
from gemsql.ml.logistic import logit


def doubtful_links(resolution: Resolution) -> Links:
    """The scores that a cluster hangs on, and the nearest miss between two clusters, the least certain first."""
    a, b, scores, same_cluster, reasons = links_of(resolution)
    # A link matters only if no rule and no better links already connect its rows.
    order = np.lexsort((-scores, reasons == Reason.SCORE))
    inside, between = order[same_cluster[order]], order[~same_cluster[order]]
    needed = inside[Groups(len(resolution.clusters)).connect(a[inside], b[inside])]
    nearest = np.unique(pair_keys(resolution.clusters[a[between]], resolution.clusters[b[between]]), return_index=True)
    chosen = np.append(needed, between[nearest[1]])
    chosen = chosen[reasons[chosen] == Reason.SCORE]
    return Links(a, b, scores).take(chosen[np.argsort(np.abs(logit(scores[chosen])), kind="stable")])


def still_open(links: Links, count: int, decisions: Decisions) -> np.ndarray:
    """Which links no chain of decisions settles, so that an answer cannot contradict them."""
    groups = Groups(count, Rules(decisions=decisions))
    roots = groups.roots()
    return np.asarray((roots[links.a] != roots[links.b]) & (groups.conflicts(links.a, links.b) == Reason.SCORE))
