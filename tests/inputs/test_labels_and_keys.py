import pytest

import gemsql


@pytest.mark.parametrize(
    "label",
    ["label = 1", "label::DOUBLE", "if(label = 1, ' Yes', 'NO')", "if(label = 1, 'TRUE', 'false')", "label || '.0'"],
)
def test_label_spellings(shop, lesson, label):
    labels = shop.sql(f'SELECT {label} AS "Label", right_id AS RIGHT_ID, left_id FROM labels')
    assert lesson(shop, labels=labels) == lesson(shop)


@pytest.mark.parametrize(
    ("key", "in_labels"),
    [
        ("lpad({}::VARCHAR, 4, '0')", "{}"),
        ("'sku ' || {} || ', \"x\"'", "{}"),
        ("md5({}::VARCHAR)::UUID", "upper({}::VARCHAR)"),
        ("{}", "{} || '.0'"),
        ("({} / 10)::DECIMAL(9, 3)", "{}::DOUBLE"),
        ("({} + 1234567890123400)::DOUBLE", "{}::BIGINT"),
        ("{}::HUGEINT + 100000000000000000000000", "{}"),
        ("DATE '2020-01-01' + {}::INT", "{}"),
    ],
)
def test_kinds_of_key_through_a_labels_file(shop, lesson, tmp_path, key, in_labels):
    left = shop.sql(f"SELECT * EXCLUDE (id), {key.format('id')} AS code FROM l")
    spelled = in_labels.format(f"({key.format('left_id')})")
    shop.sql(f"SELECT * REPLACE ({spelled} AS left_id) FROM labels").to_csv(str(tmp_path / "labels.csv"))
    assert lesson(shop, left, "r", tmp_path / "labels.csv", left_key="code") == lesson(shop)


def test_repeated_and_unanswered_labels_change_nothing(shop, lesson):
    labels = shop.sql("FROM labels UNION ALL FROM labels UNION ALL VALUES (1, 'L001', NULL), (999, 'gone', NULL)")
    assert lesson(shop, labels=labels) == lesson(shop)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM labels WHERE label = 0", "only matches"),
        ("DELETE FROM labels WHERE label = 1", "only non-matches"),
        ("DELETE FROM labels", "holds no labels"),
        ("INSERT INTO labels SELECT left_id, right_id, 1 - label FROM labels LIMIT 1", r"\(1, L\d+\) both a match"),
        ("INSERT INTO labels VALUES (999, 'L001', 1)", "left_id of '999'. The left table 'l' has no such id"),
        ("INSERT INTO labels VALUES (1, NULL, 1)", "right_id that is empty"),
        ("INSERT INTO labels VALUES (1, 'L001', 2)", "the label '2'"),
        ("INSERT INTO l FROM l WHERE id = 1", "id = '1' on several rows"),
        ("ALTER TABLE l RENAME id TO sku", "no column 'id'. Its columns are: sku, brand.*--left-key"),
        ("ALTER TABLE labels RENAME label TO answer", "no column 'label'"),
        ("ALTER TABLE l ALTER id TYPE VARCHAR USING '00' || id", "lost their leading zeros"),
    ],
)
def test_bad_labels_name_the_cause_and_store_nothing(shop, tmp_path, change, message):
    shop.execute(change)
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.train(shop, "l", "r", labels="labels", recipe="instant")
    assert not (tmp_path / "models").exists()


def test_with_one_table_a_pair_has_no_order(shop):
    labels = shop.sql("FROM (VALUES (1, 2, 1), (2, 1, 0)) t(left_id, right_id, label)")
    with pytest.raises(gemsql.GemsqlError, match="both a match and a non-match"):
        gemsql.train(shop, "l", labels=labels, recipe="instant")
