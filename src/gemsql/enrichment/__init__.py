"""Fills a table's NULL cells from documents. Everything here takes and returns Arrow.

extractor = learn(table, documents, seeds, Options(...))
findings = extractor.extract(documents)
enriched = fill(table, findings, extractor.layout)
"""

from gemsql.enrichment.extraction import Extractor, learn
from gemsql.enrichment.filling import FINDINGS, fill, new_cells
from gemsql.enrichment.targets.columns import Options

__all__ = ["FINDINGS", "Extractor", "Options", "fill", "learn", "new_cells"]
