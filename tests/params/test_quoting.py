import pytest
from dvc.repo import Repo
from dvc.utils.hydra import apply_overrides

from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting, warn_of_variables
from logitpath.project.overrides import apply


def written(folder, line):
    path = folder / "params.yaml"
    text = f"prepare:\n  data: t.csv\n  target: y\n  {line}\ntrain:\n  C: 1e-05\n  tol: 0.10\n"
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("drop: [age, 01]", "01"),
        ("drop: [1.0]", "1.0"),
        ("drop: [1_000]", "1_000"),
        ("sheet: 2024.10", "2024.10"),
        ("missing: [NULL, -999]", "NULL"),
        ("reference: {smoker: FALSE}", "FALSE"),
        ("reference: {2020: low}", "2020"),
    ],
)
def test_a_name_that_dvc_would_retype_needs_quotes_and_then_survives_its_s(tmp_path, line, name):
    with pytest.raises(UserError, match=f'line 4, prepare.*: write "{name}"'):
        check_quoting(written(tmp_path, line))
    path = written(tmp_path, line.replace(name, f'"{name}"'))
    before = load_params(path).prepare
    apply_overrides(path, ["train.C=2"])
    check_quoting(path)
    assert load_params(path).prepare == before


@pytest.mark.parametrize(
    "line",
    [
        "missing: [-999, 0.5, NA]",
        "drop: [Smoke?, a:b]",
        "positive: no",
        "weight: None",
        'positive: "None"',
    ],
)
def test_other_names_need_none(tmp_path, line):
    path = written(tmp_path, line)
    before = load_params(path).prepare
    check_quoting(path)
    apply_overrides(path, ["train.C=2"])
    assert load_params(path).prepare == before


@pytest.mark.parametrize("line", ["missing: [1900-01-01]", "seed: 1\nown:\n  day: 1900-01-01"])
def test_no_stage_can_speak_of_a_date_so_all_that_loads_the_params_does(tmp_path, line):
    path = written(tmp_path, line)
    (tmp_path / "dvc.yaml").write_text("stages: {uses_no_params: {cmd: exit}}")
    with Repo.init(tmp_path, no_scm=True) as repo, pytest.raises(TypeError, match="type 'date'"):
        repo.reproduce(str(tmp_path / "dvc.yaml"))
    with pytest.raises(UserError, match=r'line [46], so quote it: "1900-01-01"'):
        load_params(path)


@pytest.mark.parametrize("name", ["${x}", "${train.C}", "cost ${", "???"])
def test_a_name_like_a_variable_survives_s_as_advised_and_as_we_write_it(tmp_path, capsys, name):
    warn_of_variables(path := written(tmp_path, f'drop: ["{name}"]'))
    advised = capsys.readouterr().err.partition("line 4, for a variable. Write ")[2].strip()
    written(tmp_path, f"drop: [{advised}]")
    apply(path, [f'prepare.group="{name}"', f'prepare.reference={{"a{name}":"{name}"}}'])
    for C in (2, 3):
        apply_overrides(path, [f"train.C={C}"])
    warn_of_variables(path)
    prepare = load_params(path).prepare
    assert (prepare.drop, prepare.group) == ((name,), name)
    assert prepare.reference == {f"a{name}": name}
    assert not capsys.readouterr().err


def test_a_null_that_dvc_has_rewritten_is_explained(tmp_path):
    path = written(tmp_path, "missing: [NULL, -999]")
    apply_overrides(path, ["train.C=2"])
    with pytest.raises(UserError, match="quote them"):
        check_quoting(path)
