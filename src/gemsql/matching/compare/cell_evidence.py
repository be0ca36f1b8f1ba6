"""Each filled cell of a pair, against the other record, as numbers that name no word and no column."""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from gemsql.matching.compare import word_habits as habit
from gemsql.matching.compare.likely_groups import holder_slot
from gemsql.matching.compare.word_alignment import EQUAL, LACKED, SLIP, SYNONYM, Alignment, sides_of
from gemsql.matching.compare.word_habits import Habits, PairWeights, swap_slot
from gemsql.matching.compare.word_links import WordLinks
from gemsql.matching.compare.words import DIGITS, UNIT, Words
from gemsql.records.records import Records
from gemsql.runtime.kernels import inlined, kernel, tight
from gemsql.values.similarity import NUMBERS_PER_CELL, edit_similarity, read_numbers

# What a cell says, where the other record has a field to compare it with.
VERDICTS = ("agrees", "fits", "wrong_digit", "overlaps", "conflicts")
CELL_FEATURES = (
    # The share of the cell's weight by each way of being found, in the order of those ways.
    *("lacked", "equal", "elsewhere", "synonym", "slip", "short", "initial", "part"),
    *VERDICTS,
    *("words", "weight", "value_count", "in_order", "found_weight", "rarest_found", "found_codes", "rarest_code"),
    *("lacked_words", "lacked_weight", "rarest_lacked", "commonest_lacked", "lacked_codes", "rarest_lacked_code"),
    *("lacks_first", "lacks_last", "lacked_opposite", "lacked_length"),
    *("slipped_codes", "rarer_spelling", "commoner_spelling", "shortest_slip", "slip_habit", "slip_support"),
    *("replaced_in_place", "replaced_count", "replaced_code", "swap_habit", "swap_belief"),
    *("most_kept", "least_kept", "kept_sum", "least_dropped", "most_dropped", "most_stable", "is_found_by_rival"),
    *("partners_have_it", "found_kept", "found_stable", "found_alone", "partners_lack_it"),
    *("lacks_quantity", "in_their_group", "parts_the_groups", "only_in_own_group", "joins_the_groups"),
    *("covered", "expected", "opposed", "opposed_weight", "opposed_codes", "other_count", "other_words"),
    *("spelling", "closeness", "ratio", "among_matches", "among_others"),
)
AT: Any = namedtuple("AT", CELL_FEATURES)(*range(len(CELL_FEATURES)))  # type: ignore[misc]
WIDTH = len(CELL_FEATURES)
# Numbers that differ by less than one part in 10 ** this are as close as can be.
_DIGITS = 6


class Cells(NamedTuple):
    """Record a of pair `i` has the rows `offsets[2 * i]:offsets[2 * i + 1]`, and record b the next ones."""

    offsets: np.ndarray
    fields: np.ndarray
    features: np.ndarray


class Tables(NamedTuple):
    """What stays the same from one round to the next."""

    words: Words
    links: WordLinks
    alignment: Alignment
    is_numeric: np.ndarray
    is_one_table: bool


def describe_cells(
    tables: Tables, records: Records, habits: Habits, weights: PairWeights, surprises: np.ndarray, pairs: np.ndarray
) -> Cells:
    """`surprises` has the log share of each verdict, by field, among likely matches and among other near pairs."""
    cells = Cells(*_empty_cells(tables.words, tables.alignment, pairs))
    _own_words(tables, habits, weights, pairs, cells)
    scratch = np.zeros(256, np.int64), np.empty(NUMBERS_PER_CELL), np.empty(NUMBERS_PER_CELL)
    _counterparts(tables, records.text, records.starts, records.ends, surprises, pairs, cells, scratch)
    return cells


@kernel
def _empty_cells(words: Words, alignment: Alignment, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets, count = np.zeros(2 * len(pairs) + 1, np.int64), 0
    for place in range(2 * len(pairs)):
        own, _, size, _, _, _ = sides_of(words, alignment, pairs[place // 2], place % 2)
        for word in range(own, own + size):
            count += word == own or words.fields[word] != words.fields[word - 1]
        offsets[place + 1] = count
    return offsets, np.empty(count, np.int64), np.zeros((count, WIDTH), np.float32)


@inlined
def _scaled(count: float) -> float:
    """Grows like a logarithm from 0 towards 1, in a fraction of the time."""
    root = np.sqrt(np.float32(max(count, 0)))
    return float(root / (root + np.float32(3)))


@tight
def _own_words(tables: Tables, habits: Habits, weights: PairWeights, pairs: np.ndarray, cells: Cells) -> None:
    words, alignment, out = tables.words, tables.alignment, cells.features
    ids, fields, counts, ways, partners = words.ids, words.fields, words.counts, alignment.ways, alignment.partners
    of_id, of_word, of_record, swaps, compared, (group_of, group_sizes, holders) = habits
    for place in range(2 * len(pairs)):
        pair, side = pairs[place // 2], place % 2
        own, at, size, other, at_other, size_other = sides_of(words, alignment, pair, side)
        belief, nearness = weights.belief[pair], weights.nearness[pair]
        record = alignment.b[pair] if side else alignment.a[pair]
        their_record = alignment.a[pair] + alignment.b[pair] - record
        group, their_group = group_of[record], group_of[their_record]
        together = group == their_group
        mates, their_mates = group_sizes[record] - 1 - together, group_sizes[their_record] - 1 - together
        # The pair's own part in each habit is taken out again, or it would vouch for itself.
        other_partners = max(of_record[record, habit.BELIEF] - belief, 0) + 0.5
        opposite, i = 0 if tables.is_one_table else 1 - side, 0
        for cell in range(cells.offsets[place], cells.offsets[place + 1]):
            field, first, opposing = fields[own + i], i, 0
            for j in range(size_other):
                opposing += compared[field, fields[other + j]] & (ways[at_other + j] == LACKED)
            cells.fields[cell], out[cell, AT.value_count] = field, _scaled(words.value_counts[own + i] - 1)
            while i < size and fields[own + i] == field:
                word, way, own_id = own + i, ways[at + i], ids[own + i]
                weight, is_code = words.weights[own_id], words.shapes[word] & DIGITS != 0
                length, count = words.starts[word + 1] - words.starts[word], counts[own_id, 0] + counts[own_id, 1]
                is_found = way != LACKED
                kept = max(of_id[own_id, habit.KEPT] - belief * is_found, 0)
                kept = (kept + 1) / (max(of_id[own_id, habit.SEEN] - belief, kept) + 2)
                near_lacked = max(of_id[own_id, habit.NEAR_LACKED] - nearness * (not is_found), 0)
                stable = 1 - (near_lacked + 0.25) / (max(of_id[own_id, habit.NEAR_SEEN] - nearness, near_lacked) + 0.5)
                support = max(of_word[word, habit.BELIEF] - belief * is_found, 0) / other_partners
                # The shares of the two groups' other records that hold the word.
                ours, theirs, is_theirs = 0.0, 0.0, way == EQUAL
                if mates:
                    ours = min(
                        max(holders[holder_slot(holders, group, own_id)] - 1 - (together & is_theirs), 0)
                        / (mates + 0.5),
                        1.0,
                    )
                if their_mates:
                    theirs = min(
                        max(holders[holder_slot(holders, their_group, own_id)] - together - is_theirs, 0)
                        / (their_mates + 0.5),
                        1.0,
                    )
                out[cell, way] += weight
                out[cell, AT.weight] += weight
                if is_found:
                    partner = np.int64(partners[at + i])
                    out[cell, AT.in_order] += (
                        i > first and ways[at + i - 1] and 0 <= partner - partners[at + i - 1] <= 1
                    )
                    if way == EQUAL:
                        alone = 1 - (of_word[word, habit.PAIRS] - 1) / of_record[record, habit.PAIRS]
                        out[cell, AT.found_codes] += is_code
                        _raise(out, cell, AT.rarest_found, weight)
                        _raise(out, cell, AT.rarest_code, weight * is_code)
                        _raise(out, cell, AT.found_alone, weight * alone)
                        _raise(out, cell, AT.found_stable, weight * stable)
                        _raise(out, cell, AT.partners_lack_it, 1 - support - 0.5 / other_partners)
                        _raise(out, cell, AT.joins_the_groups, weight * (ours + theirs) / 2)
                        out[cell, AT.found_kept] += weight * kept
                    elif way >= SYNONYM:
                        their_id = ids[other + partner]
                        their_count = counts[their_id, 0] + counts[their_id, 1]
                        out[cell, AT.slipped_codes] += is_code and way == SLIP
                        _raise(out, cell, AT.rarer_spelling, _scaled(min(count, their_count) - 1))
                        _raise(out, cell, AT.commoner_spelling, _scaled(max(count, their_count) - 1))
                        _raise(out, cell, AT.shortest_slip, 3 / (length + 2))
                        _raise(
                            out, cell, AT.slip_habit, _scaled(4 * (swaps[swap_slot(own_id, their_id), 0] - nearness))
                        )
                        _raise(out, cell, AT.slip_support, _scaled(counts[own_id, opposite] - tables.is_one_table))
                else:
                    dropped = max(of_id[own_id, habit.NEAR_DROPPED] - nearness * (opposing == 0), 0)
                    dropped = np.sqrt((dropped + 0.05) / (max(near_lacked, dropped) + 0.5))
                    out[cell, AT.lacked_words] += 1
                    out[cell, AT.lacked_codes] += is_code
                    out[cell, AT.lacks_first] += i == first
                    out[cell, AT.lacks_last] += i + 1 == size or fields[word + 1] != field
                    out[cell, AT.lacks_quantity] = max(out[cell, AT.lacks_quantity], words.shapes[word] & UNIT != 0)
                    out[cell, AT.in_their_group] += weight * np.sqrt(theirs)
                    _raise(out, cell, AT.parts_the_groups, ours * (1 - np.sqrt(theirs)))
                    _raise(out, cell, AT.only_in_own_group, weight * ours * (theirs == 0))
                    out[cell, AT.kept_sum] += kept * kept
                    _raise(out, cell, AT.rarest_lacked, weight)
                    _raise(out, cell, AT.commonest_lacked, 1 - weight)
                    _raise(out, cell, AT.rarest_lacked_code, weight * is_code)
                    _raise(out, cell, AT.lacked_opposite, _scaled(counts[own_id, opposite] - tables.is_one_table))
                    _raise(out, cell, AT.lacked_length, min(length, 12) / 12)
                    _raise(out, cell, AT.most_kept, kept)
                    _raise(out, cell, AT.least_kept, 1 - kept)
                    _raise(out, cell, AT.most_dropped, dropped)
                    _raise(out, cell, AT.least_dropped, 1 - dropped)
                    _raise(out, cell, AT.most_stable, stable)
                    _raise(out, cell, AT.partners_have_it, support)
                    rival = of_word[word, habit.BEST_COSINE]
                    _raise(out, cell, AT.is_found_by_rival, rival / (rival + weights.cosine[pair] + 1e-6))
                    for j in range(size_other if opposing else 0):
                        if ways[at_other + j] != LACKED or not compared[field, fields[other + j]]:
                            continue
                        their_id = ids[other + j]
                        follows = i > 0 and ways[at + i - 1] != LACKED and partners[at + i - 1] + 1 == j
                        leads = i + 1 < size and ways[at + i + 1] != LACKED and partners[at + i + 1] == j + 1
                        if follows or leads or opposing == 1:
                            their_count = counts[their_id, 0] + counts[their_id, 1]
                            _raise(out, cell, AT.replaced_in_place, (follows + leads + 1) / 3)
                            _raise(out, cell, AT.replaced_count, _scaled(min(count, their_count) - 1))
                            _raise(
                                out, cell, AT.replaced_code, is_code and words.shapes[other + j] == words.shapes[word]
                            )
                        if opposing <= habit.MOST_SWAPPED:
                            slot = swap_slot(own_id, their_id)
                            _raise(out, cell, AT.swap_habit, _scaled(4 * (swaps[slot, 0] - nearness)))
                            _raise(out, cell, AT.swap_belief, max(swaps[slot, 1] - belief, 0) / (swaps[slot, 0] + 1))
                i += 1
            total = out[cell, AT.weight]
            out[cell, AT.words], out[cell, AT.in_order] = _scaled(i - first), out[cell, AT.in_order] / (i - first)
            out[cell, AT.found_weight], out[cell, AT.lacked_weight] = total - out[cell, LACKED], out[cell, LACKED]
            out[cell, AT.in_their_group] /= out[cell, LACKED] + 0.05
            for way in range(AT.agrees):
                out[cell, way] /= total
            for column in _SUMS:
                out[cell, column] = np.sqrt(max(out[cell, column], np.float32(0)))


_SUMS = (
    *(AT.weight, AT.found_weight, AT.lacked_weight, AT.found_codes, AT.found_kept),
    *(AT.lacked_words, AT.lacked_codes, AT.kept_sum, AT.slipped_codes),
)


@inlined
def _raise(out: np.ndarray, cell: int, column: int, value: float) -> None:
    out[cell, column] = max(out[cell, column], np.float32(value))


@tight
def _counterparts(
    tables: Tables, text: np.ndarray, starts: np.ndarray, ends: np.ndarray, surprises: np.ndarray,
    pairs: np.ndarray, cells: Cells, scratch: tuple[np.ndarray, ...],
) -> None:  # fmt: skip
    (offsets, fields, out), (strength, expected), width = cells, tables.links, starts.shape[1]
    masks, own_numbers, their_numbers = scratch
    for place in range(2 * len(pairs)):
        a, b = tables.alignment.a[pairs[place // 2]], tables.alignment.b[pairs[place // 2]]
        record, their_record = (b, a) if place % 2 else (a, b)
        for cell in range(offsets[place], offsets[place + 1]):
            field, best, strongest, covered = fields[cell], -1, np.float32(0.05), np.float32(0)
            for other in range(offsets[place ^ 1], offsets[(place ^ 1) + 1]):
                link = strength[field, fields[other]]
                if link > 0.02:
                    covered += link
                    out[cell, AT.expected] += expected[field, fields[other]]
                    out[cell, AT.opposed] += link * out[other, AT.lacked]
                    _raise(out, cell, AT.opposed_weight, link * out[other, AT.lacked_weight])
                    _raise(out, cell, AT.opposed_codes, link * out[other, AT.lacked_codes])
                    if link > strongest:
                        best, strongest = other, link
            if best < 0:
                continue
            out[cell, AT.opposed] /= covered
            covered = min(covered, np.float32(1))
            out[cell, AT.covered], out[cell, AT.expected] = covered, min(out[cell, AT.expected], 1)
            out[cell, AT.other_count], out[cell, AT.other_words] = out[best, AT.value_count], out[best, AT.words]
            lacked, opposed = out[cell, AT.lacked], out[cell, AT.opposed]
            if lacked > 0 and opposed > 0:
                verdict = AT.conflicts if min(lacked, opposed) > 0.65 else AT.overlaps
            elif out[cell, AT.slipped_codes] > 0:
                verdict = AT.wrong_digit
            else:
                verdict = AT.agrees if out[cell, AT.equal] > 0.999 and opposed == 0 else AT.fits
            out[cell, verdict] = covered
            out[cell, AT.among_matches] = covered * surprises[field, 0, verdict - AT.agrees]
            out[cell, AT.among_others] = covered * surprises[field, 1, verdict - AT.agrees]
            own_field, their_field = field % width, fields[best] % width
            start, end = starts[record, own_field], ends[record, own_field]
            their_start, their_end = starts[their_record, their_field], ends[their_record, their_field]
            out[cell, AT.spelling] = (
                1.0 if verdict == AT.agrees else edit_similarity(text, start, end, text, their_start, their_end, masks)
            )
            if tables.is_numeric[own_field] or tables.is_numeric[their_field]:
                gap = 1.0
                their_count = read_numbers(text, their_start, their_end, their_numbers)
                for i in range(read_numbers(text, start, end, own_numbers)):
                    for j in range(their_count):
                        larger = max(abs(own_numbers[i]), abs(their_numbers[j]), 1e-300)
                        gap = min(gap, abs(own_numbers[i] - their_numbers[j]) / larger)
                out[cell, AT.closeness], out[cell, AT.ratio] = -np.log10(gap + 10.0**-_DIGITS) / _DIGITS, 1 - gap
