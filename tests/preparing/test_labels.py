import pytest

from logitpath.errors import UserError


@pytest.mark.parametrize(
    ("negative", "positive", "classes"),
    [
        (["no", "no", "No", "NO "], ["Yes", "Yes", "yes ", "YES"], ["no", "Yes"]),
        (["good", "good", "good", "Good."], ["bad.", "bad.", "bad ,", "bad"], ["good", "bad"]),
        (["未违约", "未违约。"], ["违约；", "违约，"], ["未违约", "违约"]),
        (["<=50K."] * 2, [">50K."] * 2, ["<=50K.", ">50K."]),
        (["0", "0。"], ["1", "1,"], ["0", "1"]),
        (["False", "False."], ["True", "true."], ["false", "true"]),
        (["False", "FALSE"], ["True", "true"], ["false", "true"]),
        (["0", "0.0"], ["1", "1.0"], ["0", "1"]),
        (["-1", "-1"], ["+1", "1"], ["-1", "1"]),
        (["2", "2"], ["10", "10"], ["2", "10"]),
    ],
)
def test_spellings_of_one_label(run, table, negative, positive, classes):
    table["y"] = (negative + positive) * (100 // len(negative))
    result = run(table)
    assert result.schema.classes == classes
    assert result.stored("label").tolist() == [int(label in positive) for label in table["y"]]


def test_the_positive_class_changes_neither_split_nor_its_hash(run, table):
    usual, flipped = run(table), run(table, positive="NO", features=("age",))
    assert (flipped.schema.classes, flipped.record.facts["positive"]) == (["yes", "no"], "no")
    assert (flipped.stored("label") == 1 - usual.stored("label")).all()
    assert flipped.record.facts["split_hash"] == usual.record.facts["split_hash"]
    assert run(table, seed=1).record.facts["split_hash"] != usual.record.facts["split_hash"]


def test_more_than_two_classes(run, table):
    assert run(table, "city").schema.classes == ["Bern", "New York", "Paris, FR", "Zürich"]
    assert run(table, "city", reference={"city": "Zürich"}).schema.classes[:2] == ["Zürich", "Bern"]
    against_the_rest = run(table, "city", positive="Bern")
    assert against_the_rest.schema.classes == ["not Bern", "Bern"]
    assert '"New York", "Paris, FR", "Zürich" all count as' in against_the_rest.said("warning")
    assert against_the_rest.stored("label").tolist() == [c == "Bern" for c in table["city"]]


def test_a_label_with_a_full_stop_is_not_among_the_rest(run, table):
    clean = run(table, positive="yes")
    for row in range(0, 200, 9):
        table["y"][row] += "."
    result = run(table, positive="yes")
    assert result.stored("label").tolist() == clean.stored("label").tolist()
    assert 'Levels of "y" that differ only in a last full stop' in result.said("note")


def test_rows_without_a_label_are_left_out_and_counted(run, table):
    table["y"][:4] = ["", " ", "NA", "?"]
    table["age"][:4] = ["years"] * 4
    result = run(table)
    assert result.values("age") == table["age"][4:]
    assert "Left out 4 row(s) without a label" in result.said("note")


def test_notes_below_the_table_are_no_labels(run, table, as_csv):
    table = {"y": table.pop("y")} | table
    text = as_csv(table) + "合计,9000,612345.5,\n,,,\n注：单位为元,,,\nSource: the survey,,,\n"
    assert run(text).content() == run(table).content()


def test_na_is_a_class_among_codes(run, table):
    assert run(table | {"y": ["EU", "NA"] * 100}).schema.classes == ["EU", "NA"]
    assert run(table | {"y": ["YES", "NO", "NA", "NO"] * 50}).schema.classes == ["NO", "YES"]


def test_a_target_of_very_many_values_is_refused_before_they_are_sorted(run):
    with pytest.raises(UserError, match="over 5,000 different values"):
        run({"x": [1, 2] * 3000, "y": [f"p{n}" for n in range(6000)]})


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["yes"] * 200, "only one class"),
        (["yes", ""] * 100, "only one class"),
        ([n / 7 for n in range(200)], "is continuous"),
        (list(range(50)) * 4, "is continuous"),
        ([f"p{n}" for n in range(200)], "like an identifier"),
        (["a", "b"] * 4 + [""] * 192, "Too few rows: 8"),
    ],
)
def test_targets_that_give_no_model(run, table, labels, message):
    with pytest.raises(UserError, match=message):
        run(table | {"y": labels})


def test_many_numbered_classes_are_taken_when_said_to_be_codes(run, table):
    assert len(run(table | {"y": list(range(50)) * 4}, categorical=("y",)).schema.classes) == 50
    with pytest.raises(UserError, match="200 classes; the limit is 100"):
        run(table | {"y": range(200)}, categorical=("y",))


def test_an_unknown_positive_class(run, table):
    with pytest.raises(UserError, match=r'positive names "yse".*Did you mean "yes"'):
        run(table, positive="yse")
