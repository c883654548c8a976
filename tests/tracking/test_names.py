from hypothesis import example, given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name

from logitpath.tracking.location import Location
from logitpath.tracking.names import clean_key, differences, real_names, run_name


@given(st.sets(st.text(min_size=1) | st.text("a=:/.%（ ", min_size=1), min_size=2))
@example(
    {
        "a=b",
        "a:b",
        "a(b",
        "a_b",
        "x" * 300,
        "x" * 301,
        "..",
        "a//b",
        "a/",
        "a is b",
        "a= is b",
        "a is =b",
    }
)
def test_mlflow_accepts_every_cleaned_name_and_none_collide(terms):
    keys = {clean_key(f"coef/{term}") for term in terms}
    assert len(keys) == len(terms)
    for key in keys:
        _validate_metric_name(key)
        assert ":" not in key  # which MLflow refuses on Windows alone
    assert {*real_names([*keys], [f"coef/{t}" for t in terms]).values()} == {
        f"coef/{term}" for term in terms
    }


def test_ordinary_names_stay_readable():
    assert clean_key("coef/色泽=青绿") == "coef/色泽 is 青绿"


def test_the_first_releases_metric_names_are_understood():
    names = ["coef/sex=male", "coef/age=(missing)"]
    assert [*real_names(["coef/sex:male", "coef/age:_missing_-17d252"], names).values()] == names


def test_a_name_says_how_a_run_differs():
    params = {"prepare.data": "a.csv", "prepare.seed": 0, "train.C": 0.1, "train.penalty": "l2"}
    assert run_name(params, "abcdef12") == "l2 C=0.1 (abcdef)"
    params |= {"clean.cap": 9, "prepare.drop": ["boat", "船"], "scale.method": "none"}
    assert run_name(params, "abcdef12") == "l2 C=0.1 drop=boat,船 method=none clean.cap=9 (abcdef)"
    params |= {"prepare.reference": {"town": "x" * 40}}
    assert run_name(params, "abcdef12").endswith("method=none clean.cap=9 … (abcdef)")
    assert len(run_name({f"own.{n}": "x" * 99 for n in range(99)} | params, "abcdef")) < 250


def test_long_lists_are_told_apart_by_what_they_do_not_share():
    many = ",".join(f"gene{n}" for n in range(50))
    runs = [{"train.penalty": "l2", "prepare.drop": f"[{many},{x},{many}]"} for x in "ab"]
    assert differences(runs) == [{"prepare.drop": "drop=…,a"}, {"prepare.drop": "drop=…,b"}]


def test_passwords_are_hidden_however_they_are_spelt(tmp_path, monkeypatch):
    for uri in ("postgresql://me:p%40ss@db/x", "postgresql://db/x?password=p%40ss"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        location = Location.of(tmp_path)
        said = f"{location} " + location.without_secrets(f"cannot reach {uri} with p@ss")
        assert "db/x" in said and "p@ss" not in said and "p%40ss" not in said
