"""The tools that gemsql is measured against. Each leaves its answer in the table `peer`."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import splink.comparison_library as cl
from duckdb import DuckDBPyConnection
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


@dataclass(frozen=True)
class SplinkPlan:
    """What a Splink user writes for one table. Each rule is a tuple of columns that must be equal."""

    comparisons: list
    blocking: list[tuple[str, ...]]
    certain: list[tuple[str, ...]]
    training: list[tuple[str, ...]]


def _common(comparison: Any) -> Any:
    return comparison.configure(term_frequency_adjustments=True)


# Splink needs the same columns on both sides, cleaned alike. These are each side's expressions for them.
_WORDS = "list_sort(regexp_extract_all(lower({}), '\\pL{{2,}}')) AS people"
SPLINK_COLUMNS = {
    "febrl4": ("* EXCLUDE id",) * 2,
    "people-50k": ("* EXCLUDE id",),
    "customers": (
        """lower(coalesce(full_name, company, first_name || ' ' || last_name, requester)) AS name,
        lower(email) AS email, nullif(right(regexp_replace(phone, '\\D', '', 'g'), 10), '0000000000') AS phone,
        nullif(regexp_replace(tax_id, '\\D', '', 'g'), '') AS tax_id,
        coalesce(birth_date::VARCHAR, dob::VARCHAR) AS dob,
        lower(coalesce(split_part(address, ',', 1), street)) AS street""",
    ),
    "dblp-acm": ("title, list_sort(string_split(authors, ' , ')) AS people, year",) * 2,
    "imdb-dbpedia": (
        "lower(title) AS title, " + _WORDS.format("starring"),
        "lower(regexp_replace(title, ' \\(.*', '')) AS title, " + _WORDS.format('"actor name"'),
    ),
}


def splink_plan(task: str) -> SplinkPlan:
    """As Splink's guides advise: several tight blocking rules, term frequencies, and two rounds of EM."""
    typo, birth = cl.DamerauLevenshteinAtThresholds, cl.DateOfBirthComparison
    if task == "customers":
        return SplinkPlan(
            [
                cl.NameComparison("name"),
                cl.EmailComparison("email"),
                *(_common(cl.LevenshteinAtThresholds(column, [1])) for column in ("phone", "tax_id", "dob")),
                cl.JaroWinklerAtThresholds("street", [0.9]),
            ],
            [("name",), ("email",), ("phone",), ("tax_id",), ("dob",), ("street",)],
            [("name", "email"), ("name", "phone")],
            [("name",), ("phone",)],
        )
    if task == "generated":
        return SplinkPlan(
            [
                cl.NameComparison("first_name"),
                cl.NameComparison("surname"),
                birth("dob", input_is_string=True),
                cl.LevenshteinAtThresholds("address", [2]),
                _common(cl.LevenshteinAtThresholds("city", [2])),
                cl.LevenshteinAtThresholds("postcode", [1]),
            ],
            [
                ("first_name", "surname"),
                ("dob",),
                ("postcode",),
                ("address",),
                ("surname", "city"),
                ("first_name", "city"),
            ],
            [("first_name", "surname", "dob"), ("address", "postcode")],
            [("first_name", "surname"), ("postcode",)],
        )
    if task == "febrl4":
        return SplinkPlan(
            [
                cl.NameComparison("given_name"),
                cl.NameComparison("surname"),
                typo("date_of_birth", [1, 2]),
                typo("soc_sec_id", [1, 2]),
                _common(cl.ExactMatch("street_number")),
                typo("address_1", [1, 2]),
                _common(typo("postcode", [1, 2])),
            ],
            [("given_name", "surname"), ("date_of_birth",), ("soc_sec_id",), ("state", "address_1"), ("postcode",)],
            [("soc_sec_id",), ("given_name", "surname", "date_of_birth")],
            [("date_of_birth",), ("postcode",)],
        )
    if task == "dblp-acm":
        return SplinkPlan(
            [
                cl.JaroWinklerAtThresholds("title", [0.95, 0.88, 0.7]),
                cl.ArrayIntersectAtSizes("people", [3, 2, 1]),
                _common(cl.ExactMatch("year")),
            ],
            [("left(title, 10)",), ("right(title, 10)",), ("people[1]",), ("people[-1]",)],
            [("title", "year")],
            [("left(title, 10)",), ("people[1]",)],
        )
    if task == "imdb-dbpedia":
        return SplinkPlan(
            [_common(cl.JaroWinklerAtThresholds("title", [0.95, 0.88])), cl.ArrayIntersectAtSizes("people", [3, 2, 1])],
            [("title",), ("left(title, 8)",), ("people",)],
            [("title",)],
            [("title",), ("people",)],
        )
    names, rest = ("first_name", "surname"), ("dob", "postcode_fake", "birth_place")
    return SplinkPlan(
        [
            cl.ForenameSurnameComparison(*names, forename_surname_concat_col_name="first_and_surname"),
            birth("dob", input_is_string=True),
            cl.PostcodeComparison("postcode_fake"),
            _common(cl.ExactMatch("birth_place")),
            _common(cl.ExactMatch("occupation")),
        ],
        [names, ("dob", "birth_place"), ("postcode_fake",), *((name, other) for name in names for other in rest[::2])]
        + [(name, "dob") for name in names],
        [(*names, "dob"), ("dob", "postcode_fake", "surname")],
        [names, ("dob",)],
    )


def run_splink(con: DuckDBPyConnection, plan: SplinkPlan, tables: list[str], threshold: float = 0.5) -> None:
    """Two tables give (left_id, right_id, score); one gives (id, cluster_id)."""
    api = DuckDBAPI(con)
    settings = SettingsCreator(
        link_type="link_only" if len(tables) == 2 else "dedupe_only",
        unique_id_column_name="id",
        comparisons=plan.comparisons,
        blocking_rules_to_generate_predictions=[block_on(*rule) for rule in plan.blocking],
        retain_matching_columns=False,
    )
    linker = Linker([api.register(table, dataset_display_name=table) for table in tables], settings, logging.ERROR)
    linker.training.estimate_probability_two_random_records_match([block_on(*rule) for rule in plan.certain], 0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for rule in plan.training:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*rule))
    pairs = linker.inference.predict(threshold_match_probability=threshold)
    if len(tables) == 2:
        result = f"SELECT id_l AS left_id, id_r AS right_id, match_weight AS score FROM {pairs.physical_name}"
    else:
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold)
        result = f"SELECT id, cluster_id FROM {clusters.physical_name}"
    con.execute(f"CREATE OR REPLACE TABLE peer AS {result}")
    api.delete_tables_created_by_splink_from_db()


def run_tfidf(con: DuckDBPyConnection) -> None:
    """Pairs of rows that are each other's best by the TF-IDF cosine of their character 3-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    query = "SELECT id, concat_ws(' ', *COLUMNS(* EXCLUDE id)) FROM {}"
    (left_ids, left), (right_ids, right) = (zip(*con.execute(query.format(t)).fetchall(), strict=True) for t in "lr")
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32).fit_transform(left + right)
    a, b = vectors[: len(left)], vectors[len(left) :].T.tocsr()
    best, score = np.empty(len(left), int), np.empty(len(left))
    best_for_right = np.zeros(len(right))
    for start in range(0, len(left), 1000):
        cosines = (a[start : start + 1000] @ b).toarray()
        best[start : start + 1000], score[start : start + 1000] = cosines.argmax(axis=1), cosines.max(axis=1)
        best_for_right = np.maximum(best_for_right, cosines.max(axis=0))
    mutual = (score == best_for_right[best]) & (score > 0)
    pairs = pa.table({"left_id": left_ids, "right_id": np.array(right_ids)[best], "score": score}).filter(mutual)
    con.register("_pairs", pairs).execute("CREATE OR REPLACE TABLE peer AS FROM _pairs")
