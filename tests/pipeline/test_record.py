"""The record in MLflow over a project's life. Delivery runs in this process, to be quick."""

import json
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from logitpath.cli import main
from logitpath.errors import UserError
from logitpath.layout import STAGES
from logitpath.params.load import load_params
from logitpath.record import Record
from logitpath.tracking import outbox
from logitpath.tracking.location import Location
from logitpath.tracking.parcel import Parcel
from logitpath.tracking.runs import find_run, read_settings
from tests.pipeline.driver import tagged


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.path)


def records(**changes):
    loaded = [Record.load(stage) for stage in STAGES]
    for record in loaded:
        section = record.folder.name
        record.params |= {f"{section}.{k}": v for k, v in changes.get(section, {}).items()}
    return loaded


def track(experiment="project", **changes):
    return outbox.track(experiment, records(**changes))


def wait(C, experiment="project"):
    parcel = Parcel.finished(experiment, records(train={"C": C}))
    return parcel.pack(Location.here().outbox, records())


def test_what_was_deleted_stays_deleted_until_it_is_restored(project, capsys):
    (run,), client = project.runs(), project.client()
    client.delete_run(run.info.run_id)
    for _ in range(2):  # The second time from the receipt.
        track()
        said = capsys.readouterr().err
        assert "was deleted" in said and not project.runs()
    main(said.split("`")[1].split()[1:])

    client.delete_experiment(run.info.experiment_id)
    track()
    assert '"project" was deleted' in capsys.readouterr().err
    with pytest.raises(UserError, match=r"was deleted.*set aside"):
        track(train={"C": 2.0})
    with pytest.raises(UserError, match="was deleted"):
        outbox.check_ready(Location.here(), "project")
    assert not project.runs()
    main(["restore"])
    assert len(project.complete_runs()) == 2


def test_names_given_in_the_ui_are_kept(project):
    (run,), client = project.runs(), project.client()
    client.update_run(run.info.run_id, name="最终")
    client.rename_experiment(run.info.experiment_id, "Breast study")
    shutil.rmtree("mlruns")
    assert track() == "最终"
    assert [run.info.run_name for run in project.complete_runs()] == ["最终"]
    assert client.get_experiment_by_name("project") is None
    assert len(client.search_logged_models([run.info.experiment_id])) == 1


def test_bad_parcels_are_set_aside_and_the_rest_delivered(project, capsys):
    project.client().create_experiment("far", "unknown-scheme://bucket/runs")
    wait(2.0, "x" * 600), wait(3.0, "far")
    (wait(4.0) / "run.json").write_text('{"key": ')
    (wait(5.0).parent / "desktop.ini").write_text("")
    track()
    said = capsys.readouterr().err
    assert said.count("set aside") == 3 and "shorten track.experiment" in said
    assert sorted(run.info.status for run in project.runs()) == ["FINISHED", "FINISHED", "KILLED"]
    track()
    assert capsys.readouterr().err == ""
    with pytest.raises(SystemExit, match="damaged"):
        main(["restore"])
    assert capsys.readouterr().out.count("Delivered") == 2


class Forbidding(BaseHTTPRequestHandler):
    def refuse(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_error(403)

    do_GET = do_POST = do_PUT = refuse


@pytest.fixture
def forbidding():
    with HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_no_client_and_no_permission_name_their_cures(project, monkeypatch, forbidding):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    cures = {"s3://bucket/runs": "Install the client", f"{forbidding}/runs": "logged in as"}
    for C, (root, cure) in enumerate(cures.items(), start=2):
        project.client().create_experiment(root, root)
        with pytest.raises(UserError, match=f"^[^<]*{cure}.*set aside"):
            track(root, train={"C": float(C)})
    with monkeypatch.context() as server, pytest.raises(UserError, match=r"logged in as.*are kept"):
        server.setenv("MLFLOW_TRACKING_URI", forbidding)
        track(train={"C": 4.0})
    main(["restore"])
    track()
    assert [run.info.status for run in project.runs()].count("FINISHED") == 4


@pytest.mark.parametrize("cure", ["rename it", "mlflow db upgrade"])
def test_a_store_that_cannot_be_opened_names_the_cure_and_loses_nothing(project, cure):
    store = project.path / "mlflow.db"
    if cure == "rename it":
        store.write_bytes(b"not a database" * 999)
    else:
        with closing(sqlite3.connect(store)) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '451aebb31d03'")
    with pytest.raises(UserError, match=cure):
        track(train={"C": 2.0})
    assert len([*Location.here().outbox.iterdir()]) == 1


def test_a_commit_is_tagged_only_if_it_gives_the_run(project):
    def tags():
        return Parcel.finished("project", records()).tags

    head = project.run("git rev-parse HEAD").strip()
    assert tags()[f"git_commit.{head[:10]}"] == head
    for name in ("params.yaml", "stages/train.py", "data/raw/breast_cancer.csv.dvc", "helper.py"):
        with (project.path / name).open("a") as file:
            file.write("# changed\n")
        assert [tag for tag in tags() if tag.startswith("git_")] == ["git_baseline"]
        project.run("git checkout .")


def test_a_run_is_found_with_its_typed_settings_and_the_users_own(project):
    with (project.path / "params.yaml").open("a") as file:
        file.write("clean:\n  cap: 1e-05\n  answer: no\n")
    drop = ["a,b", "null", "列" * 7000]
    name, location = track(prepare={"drop": drop}), Location.here()
    run = find_run(location, "project", name)
    assert (
        run == find_run(location, "project", run.id) == find_run(location, "project", name[-7:-1])
    )
    assert run.code["train"] == (project.path / "data/code/train").read_text().strip()
    assert run.params["clean.cap"] == "1e-05"
    settings = read_settings(location, run)
    assert [settings[n] for n in ("prepare.drop", "clean.cap", "clean.answer")] == [
        drop,
        1e-5,
        "no",
    ]
    with pytest.raises(UserError, match="There is no run"):
        find_run(location, "project", "nothing")


def test_runs_and_parcels_of_the_first_release_stay_usable(project, capsys):
    warning = 'Column "boat" nearly gives the answer away by its value.'
    changes = {"drop": ["船", "b"], "reference": {"sex": "male"}, "positive": "none"}
    new = Parcel.finished("project", records(prepare=changes))
    tags = {name: new.tags[name] for name in ("logitpath.split", "data_hash")}
    tags |= {"mlflow.note.content": f"Warning: `{warning}`", "git_commit.abc": "abc"}
    failure = {"logitpath.error": 'prepare: Column "x" holds "Qiuyue".'}
    location = Location.here()
    for parcel, held in (
        (replace(new, tags=tags, metrics=new.metrics | {"cv_log_loss": 0.001}), records()),
        (replace(new, key="f" * 64, status="FAILED", tags=failure, metrics={}), ()),
    ):
        manifest = parcel.pack(location.outbox, held) / "run.json"
        manifest.write_text(json.dumps({k: v for k, v in vars(parcel).items() if k != "version"}))
    main(["compare"])
    said = capsys.readouterr().out
    assert f"Rank 2: {warning}" in said and "<- suspected leak" in said and "Qiuyue" not in said
    assert f"use {new.key[:6]}" not in said and "logitpath use " in said

    run = find_run(location, "project", new.key)
    assert not tagged(project.client().get_run(run.id), "git_commit.")
    (project.path / "mlruns/runs" / run.id / "artifacts/settings.json").unlink()
    assert read_settings(location, run) == load_params().effective() | new.params
