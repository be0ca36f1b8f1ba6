"""Guards against an exported model that scores differently from the trained one."""

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.ml.logistic import sigmoid

TOLERANCE = 2e-3


def check_export(exported_logits: np.ndarray, trained_logits: np.ndarray) -> None:
    gap = np.abs(sigmoid(exported_logits) - sigmoid(trained_logits)).max(initial=0)
    if not gap <= TOLERANCE:
        raise GemsqlError(
            f"The exported model's scores differ from the trained model's by {gap:.3g}, so it was not saved. "
            "Try another backbone, or the instant recipe."
        )
