"""Fills a table's NULL cells from documents. Everything here takes and returns Arrow.

extractor = learn(table, documents, seeds, Options(...))
evidence = extractor.extract(documents)
enriched = fill(table, evidence, extractor.layout)
"""

from gemsql.enrichment.extraction import EVIDENCE, Extractor, learn
from gemsql.enrichment.filling import fill, new_cells
from gemsql.enrichment.layout import Options

__all__ = ["EVIDENCE", "Extractor", "Options", "fill", "learn", "new_cells"]
