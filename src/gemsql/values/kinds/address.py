"""Street addresses. Their numbers are words with digits, which the alignment never takes for short forms."""

from gemsql.values.kinds.kind import Kind, groups_in
from gemsql.values.kinds.spelling import sounds_like

_SAME = """flat apt apartment unit suite ste appt appartement wohnung whg piso apto interno,
    street st str strasse straat, road rd, avenue ave av avenida avda, boulevard blvd bd, lane ln, drive dr,
    place pl plaza platz, square sq, court ct, calle c cl, rue r rua, ulica ul, floor fl,
    north n, south s, east e, west w, saint st, first 1st, second 2nd, third 3rd, fourth 4th, fifth 5th"""

KIND = Kind("address", lambda values: sounds_like(values)["address"], synonyms=lambda: groups_in(_SAME))
