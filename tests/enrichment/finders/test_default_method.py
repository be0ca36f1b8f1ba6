"""What the default method finds, and what it leaves alone."""

import datetime
import pickle
import random
import subprocess
import sys
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_tasks import small_tasks

from gemsql.enrichment import Options, fill, learn
from gemsql.enrichment.documents.markup import readable


def test_finds_values_that_it_has_never_seen(enrich, write):
    write("Bronchitis", "Typical symptoms are sneezing, a sore throat and diarrhoea. Doctors prescribe amoxicillin.")
    row = enrich()["Bronchitis"]
    assert set(row["symptoms"]) == {"sneezing", "sore throat", "diarrhoea"}
    assert row["drugs"] == ["amoxicillin"]


@pytest.fixture
def many_seeds(con):
    """Enough known values for the network to review the lists."""
    con.execute("""
        CREATE TABLE known AS
        SELECT 'symptoms' AS column_name, concat_ws(' ', degree, part, trouble) AS value
        FROM unnest([NULL, 'mild', 'sudden']) a(degree),
            unnest(['back', 'joint', 'muscle', 'neck', 'eye', 'skin', 'leg']) b(part),
            unnest(['pain', 'swelling', 'weakness', 'stiffness', 'itching']) c(trouble)
        UNION ALL
        SELECT 'drugs', concat_ws(' ', route, drug, form)
        FROM unnest([NULL, 'oral', 'topical']) a(route),
            unnest(['aspirin', 'insulin', 'codeine', 'statin', 'heparin', 'steroid', 'antibiotic']) b(drug),
            unnest([NULL, 'tablets', 'syrup', 'injection', 'cream']) c(form)""")
    return "'illnesses', 'articles', seeds := 'known'"


def test_a_list_gets_whole_items_and_not_their_lead_in(enrich, write, many_seeds):
    items = ["Fever", "Pain that spreads to the back", "Nausea/vomiting", "Swelling of the ankles"]
    write("Bronchitis", f"Bronchitis\nSymptoms:\nRarer symptoms include: {', '.join(items)}.")
    assert set(enrich(many_seeds)["Bronchitis"]["symptoms"]) == set(items)


def test_a_whole_item_is_no_way_around_a_denial(enrich, write, many_seeds):
    write("Bronchitis", "Bronchitis\nSymptoms:\nCough. Fever is not seen. Bronchitis never causes nausea.")
    assert enrich(many_seeds)["Bronchitis"]["symptoms"] == ["Cough"]


def test_does_not_take_what_the_sentence_denies(enrich, write):
    write("Bronchitis", "Bronchitis does not cause fever or nausea, but it causes a cough.")
    assert enrich()["Bronchitis"]["symptoms"] == ["cough"]


def test_a_document_about_something_else_fills_nothing(con, enrich, write):
    write(
        "Bronchitis",
        "The central bank raised interest rates on Tuesday, and shares, bonds and gold all fell.",
        "Whisk the eggs with sugar, flour and butter, then bake the cake for an hour.",
    )
    assert set(enrich()["Bronchitis"].values()) == {"Bronchitis", None}


def test_the_shipped_weights_fit_the_features():
    """These tasks helped to fit the weights, so this guards against the two drifting apart, and no more."""
    true, found = set(), set()
    for name, task in small_tasks().items():
        true |= {(name, *span) for span in task.spans}
        for one in learn(task.table, task.documents, task.seeds).extract(task.documents).to_pylist():
            found.add((name, one["document"], one["span_start"], one["span_end"], one["column_name"]))
    assert len(true & found) > 0.8 * max(len(true), len(found))


def test_an_enum_takes_only_its_labels(con, enrich):
    con.execute("""
        CREATE TYPE shade AS ENUM ('Red', 'Green', 'Navy Blue');
        CREATE TABLE coats AS SELECT unnest(['Alder', 'Birch']) AS coat, NULL::shade AS color;
        CREATE TABLE notes AS FROM (VALUES ('Alder', 'The Alder coat comes in navy blue.'),
            ('Birch', 'The Birch coat comes in yellow.')) t(coat, text)""")
    assert [row["color"] for row in enrich("'coats', 'notes'").values()] == ["Navy Blue", None]


def test_values_in_other_scripts(con, enrich):
    con.execute("""
        CREATE TABLE firms AS FROM (VALUES ('Альфа', 'Москва'), ('甲公司', '北京'),
            ('Бета', NULL), ('乙公司', NULL)) t(firm, city);
        CREATE TABLE notes AS SELECT unnest(['Компания Бета, город Москва.', '乙公司的总部在北京。']) AS text""")
    rows = enrich("'firms', 'notes'")
    assert (rows["Бета"]["city"], rows["乙公司"]["city"]) == ("Москва", "北京")


def offers(count):
    choose = random.Random(0)
    for number in range(count):
        code, other = (f"{choose.choice('KLMN')}{choose.randrange(10_000, 99_999)}" for _ in range(2))
        width, depth = choose.sample(range(20, 900), 2)
        facts = [f"Order code {code}", f"Replaces {other}", f"{width} mm across", f"{depth} mm front to back"]
        choose.shuffle(facts)
        yield {"offer": f"o{number}", "a": code, "b": f"{width} mm", "c": depth}, "Steel shelf. " + ". ".join(facts)


def test_filled_rows_teach_context_where_shape_and_name_say_nothing():
    rows, texts = zip(*offers(60), strict=True)
    table = pa.Table.from_pylist([*rows[:45], *({"offer": row["offer"]} for row in rows[45:])])
    documents = pa.table({"offer": table["offer"], "text": texts})
    extractor = learn(table, documents, options=Options(columns=["a", "b", "c"]))
    assert fill(table, extractor.extract(documents), extractor.layout).to_pylist() == list(rows)


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        ("employees", "Veltra was founded in 1998 and has 1,250 employees.", 1250),
        ("employees", "Veltra has 2.5 employees.", None),
        ("employees", "Veltra has 99999 employees.", None),
        ("employees", "Veltra has 3 million employees.", None),
        ("employees", "Veltra has 200 to 300 employees.", None),
        ("employees", "Veltra does not have 400 employees.", None),
        ("employees", "Veltra won 120 awards.", None),
        ("founded", "Veltra has 1,250 employees and was founded in 1998.", 1998),
        ("weight_kg", "The Veltra weighs 2.5 kg.", Decimal("2.5")),
        ("weight_kg", "The Veltra has a weight of 4 kilograms.", Decimal("4.0")),
        ("weight_kg", "The Veltra has a weight of 2.5 lb.", None),
        ("weight_kg", "The Veltra has a weight of 2,500 g.", Decimal("2.5")),
        ("weight_kg", "The Veltra has a weight of 3 metres.", None),
        ("employees", "Veltra has 1.2 thousand employees.", 1200),
        ("employees", "Veltra has eighty-five employees.", 85),
        ("employees", "Veltra has between 200 and 300 employees.", None),
        ("weight_kg", "The Veltra has a weight of 2.55 kg.", None),
        ("opened", "Veltra opened on 3 March 2021.", datetime.date(2021, 3, 3)),
        ("opened", "Veltra opened on Sept. 5th, 2020.", datetime.date(2020, 9, 5)),
        ("opened", "Veltra opened on 2019-12-31.", datetime.date(2019, 12, 31)),
        ("opened", "Veltra opened on 25/04/2020.", datetime.date(2020, 4, 25)),
        ("opened", "Veltra opened on 03/04/2020.", None),
        ("opened", "Veltra opened on 30 February 2021.", None),
        ("opened", "Veltra closed on 3 March 2021.", None),
    ],
)
def test_numbers_and_dates_are_filled_when_named_and_exact(con, enrich, column, text, expected):
    con.execute("""
        CREATE TABLE firms (firm VARCHAR, employees SMALLINT, founded INT, weight_kg DECIMAL(4, 1), opened DATE);
        INSERT INTO firms VALUES ('Norvik', 40, 1975, 1.2, '2001-01-01'), ('Kestrel', 900, 2010, 6.0, '2015-06-30');
        INSERT INTO firms (firm) VALUES ('Veltra')""")
    con.execute("CREATE TABLE notes AS SELECT 'Veltra' AS firm, ? AS text", [text])
    assert enrich(f"'firms', 'notes', columns := ['{column}']")["Veltra"][column] == expected


def test_numbers_are_left_alone_unless_named(con, enrich, write):
    con.execute("ALTER TABLE illnesses ADD days INT; UPDATE illnesses SET days = 7 WHERE illness = 'Flu'")
    write("Bronchitis", "Bronchitis lasts 10 days.")
    assert enrich()["Bronchitis"]["days"] is None
    assert enrich("'illnesses', 'articles', columns := ['days']")["Bronchitis"]["days"] == 10


@pytest.fixture(scope="module", params=["few known values", "many"])
def extractor(request):
    task = small_tasks()["illnesses"]
    seeds = task.seeds.to_pylist()
    if request.param == "many":
        seeds += [seed | {"value": f"{side} {seed['value']}"} for seed in seeds for side in ("mild", "left", "new")]
    rows = [
        row | {"symptoms": ["fever", "chills"]} if row["illness"] == "Malaria" else row
        for row in task.table.to_pylist()
    ]
    table = pa.Table.from_pylist(rows, task.table.schema)
    return pickle.loads(pickle.dumps(learn(table, task.documents, pa.Table.from_pylist(seeds))))


WORDS = [
    "fever",
    "chest pain",
    "aspirin",
    "lungs",
    "Flu",
    "not",
    "causes",
    "and",
    "5",
    "# ",
    ", ",
    ". ",
    ":",
    "\n",
    " ",
]
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=15).map(" ".join)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(texts, min_size=1, max_size=4))
def test_spans_are_exact_and_do_not_depend_on_the_batch(extractor, texts):
    documents = pa.table({"illness": ["Flu"] * len(texts), "text": texts})
    together = extractor.extract(documents).to_pylist()
    for at, text in enumerate(texts):
        own = [one | {"document": 0} for one in together if one["document"] == at]
        alone = extractor.extract(documents.slice(at, 1).to_batches()[0]).to_pylist()
        assert alone == [one | {"score": pytest.approx(one["score"], abs=1e-3)} for one in own]
        assert all(
            readable(text[one["span_start"] : one["span_end"]])[0].split() == one["value"].split() for one in own
        )


def test_the_order_of_rows_and_documents_changes_nothing():
    task = small_tasks()["recipes"]
    results = []
    for table, documents in ((task.table, task.documents), (task.table[::-1], task.documents[::-1])):
        extractor = learn(table, documents, task.seeds)
        results.append(fill(task.table, extractor.extract(documents), extractor.layout))
    assert results[0].equals(results[1])
    assert results[0].schema == task.table.schema


def test_an_extractor_works_in_another_process_without_torch_or_spacy(extractor):
    program = """import pickle, sys, pyarrow as pa
found = pickle.load(sys.stdin.buffer).extract(pa.table({"illness": ["Flu"], "text": ["Flu causes fever."]}))
print(found["value"].to_pylist(), {"torch", "spacy"} & set(sys.modules))"""
    result = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(extractor), capture_output=True)
    assert result.stdout.decode().strip() == "['Flu', 'fever'] set()"
