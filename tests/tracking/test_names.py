from hypothesis import example, given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name

from logitpath.tracking.location import Location
from logitpath.tracking.names import clean_key


@given(st.sets(st.text(min_size=1) | st.text("a=:/.%（ ", min_size=1), min_size=2))
@example({"a=b", "a:b", "a(b", "a_b", "x" * 300, "x" * 301, "..", "a//b", "a/"})
def test_mlflow_accepts_every_cleaned_name_and_none_collide(terms):
    keys = {clean_key(f"coef/{term}") for term in terms}
    assert len(keys) == len(terms)
    for key in keys:
        _validate_metric_name(key)


def test_ordinary_names_stay_readable():
    assert clean_key("coef/色泽=青绿") == "coef/色泽:青绿"


def test_passwords_are_hidden_however_they_are_spelt(tmp_path, monkeypatch):
    for uri in ("postgresql://me:p%40ss@db/x", "postgresql://db/x?password=p%40ss"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        location = Location.of(tmp_path)
        said = f"{location} " + location.without_secrets(f"cannot reach {uri} with p@ss")
        assert "db/x" in said and "p@ss" not in said and "p%40ss" not in said
