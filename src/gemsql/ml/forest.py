"""Tree ensembles, fitted by scikit-learn and run by ONNX Runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gemsql.ml.logistic import logit
from gemsql.runtime.kernels import cores, in_chunks
from gemsql.runtime.sessions import open_session

# Leaves are multiples of this, so their sum is exact, and the same in any order.
_LEAF_STEP = 2.0**-20
_CERTAINTY = 0.999


@dataclass(frozen=True)
class Forest:
    onnx: bytes

    @cached_property
    def _session(self) -> Any:
        return open_session(self.onnx, "cpu", threads=1)

    def logits(self, features: np.ndarray, start: np.ndarray | float = 0.0) -> np.ndarray:
        """`start` is the part of the probability that the trees were not asked to learn."""
        if not len(features):
            return np.empty(0)
        session = self._session
        parts = in_chunks(lambda rows: session.run(None, {"features": features[rows]})[0], len(features), 4096)
        return tree_logits(start + np.concatenate(parts)[:, 0])


def tree_logits(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities.astype(np.float64), 1 - _CERTAINTY, _CERTAINTY))


def fit_trees(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, trees: int, leaf: int, seed: int, tried: float = 0.3
) -> Any:
    """Extremely randomized trees on probabilities: on few labels they are smoother than boosted ones.

    Each split is the best of a share `tried` of the features.
    """
    from sklearn.ensemble import ExtraTreesRegressor

    model = ExtraTreesRegressor(trees, min_samples_leaf=leaf, min_impurity_decrease=1e-7, max_features=tried)
    # A split reads one column at a time.
    model.set_params(random_state=seed, n_jobs=cores()).fit(np.asfortranarray(features), targets, weights)
    # Threads would add the trees up in a varying order.
    return model.set_params(n_jobs=1)


def export_trees(models: Sequence[Any]) -> Forest:
    """The mean of all the models' trees."""
    from onnx import TensorProto, helper

    trees = [estimator.tree_ for model in models for estimator in model.estimators_]
    tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
    node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
    below, above, features, cuts, values = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "value")
    )
    is_leaf = below < 0
    # Rounded down, so that a float32 feature falls on the same side as it did of the float64 cut.
    rounded = cuts.astype(np.float32)
    rounded = np.where(rounded > cuts, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["probability"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LEQ").tolist(),
        nodes_featureids=np.maximum(features, 0).tolist(),
        nodes_values=rounded.tolist(),
        nodes_truenodeids=np.maximum(below, 0).tolist(),
        nodes_falsenodeids=np.maximum(above, 0).tolist(),
        target_treeids=tree_ids[is_leaf].tolist(),
        target_nodeids=node_ids[is_leaf].tolist(),
        target_ids=[0] * int(is_leaf.sum()),
        target_weights=(np.rint(values[is_leaf] / len(trees) / _LEAF_STEP) * _LEAF_STEP).tolist(),
    )
    graph = helper.make_graph(
        [node],
        "evidence",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["pairs", models[0].n_features_in_])],
        [helper.make_tensor_value_info("probability", TensorProto.FLOAT, ["pairs", 1])],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return Forest(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())
