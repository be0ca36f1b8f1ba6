"""Names of firms and institutions."""

from gemsql.values.kinds.kind import Kind, groups_in
from gemsql.values.kinds.spelling import sounds_like

# Short forms that keep a word's letters in order, such as ltd and mgmt, need no entry.
_SAME = """inc incorporated corp corporation co company, ltd limited llc plc, and und et y e, bros brothers,
    intl international, gmbh mbh, ste societe, cie compagnie, cia compania companhia, hnos hermanos"""

KIND = Kind("organization", lambda values: sounds_like(values)["organization"], synonyms=lambda: groups_in(_SAME))
