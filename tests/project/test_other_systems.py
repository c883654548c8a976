"""What Windows and macOS do differently, emulated."""

import io
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from logitpath.errors import UserError
from logitpath.project import new
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.git import git, identity
from logitpath.project.template import template
from logitpath.sweep import pool
from logitpath.terminal import command, short_errors


def test_a_failed_new_shows_its_own_error_though_files_are_open_or_read_only(tmp_path, monkeypatch):
    project, unlink, held = tmp_path / "p", os.unlink, {"mlflow.db"}

    def as_on_windows(path, **options):
        if os.path.lexists(path) and (
            Path(path).name in held or not os.lstat(path).st_mode & 0o200
        ):
            raise PermissionError(13, "Access is denied")
        unlink(path, **options)

    def fail(*_):
        (project / "mlflow.db").touch()
        (project / ".git").mkdir()
        (project / ".git/object").touch(0o444)
        raise UserError("the real cause")

    monkeypatch.setattr(os, "unlink", as_on_windows)
    monkeypatch.setattr(new, "_lay_out", fail)
    with pytest.raises(UserError, match="the real cause"):
        new.create(project, Path(__file__), "y", [])
    assert sorted(path.name for path in project.iterdir()) == [".logitpath", "mlflow.db"]
    held.clear()
    with pytest.raises(UserError, match="the real cause"):
        new.create(project, Path(__file__), "y", [])
    assert not any(project.iterdir())


def test_one_new_at_a_time_and_no_lock_is_left(tmp_path, monkeypatch):
    def again(*_):
        assert list(tmp_path.glob("*.lock"))
        new.create(tmp_path / "p", Path(__file__), "y", [])

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(new, "_lay_out", again)
    with pytest.raises(UserError, match="Another `logitpath new`"):
        new.create(tmp_path / "p", Path(__file__), "y", [])
    assert not any(tmp_path.iterdir())


def test_chinese_goes_through_a_pipe_in_a_western_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with short_errors():
        print("阳性", end="", flush=True)
    assert sys.stdout.buffer.getvalue() == "阳性".encode()


def test_a_checkout_that_wants_crlf_gets_the_bytes_that_dvc_hashed(tmp_path):
    files = {name: template()[name] for name in (".gitattributes", "stages/train.py")}
    (tmp_path / "stages").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "x"]):
        git(tmp_path, *words, **identity(tmp_path))
    git(tmp_path, "clone", "-c", "core.autocrlf=true", ".", "clone")
    assert (tmp_path / "clone/stages/train.py").read_bytes() == files["stages/train.py"].encode()


def test_printed_commands_are_quoted_for_the_system(monkeypatch):
    words = ("cd", r"C:\my work", r"D:\用户", "a=[b,c]")
    assert subprocess.check_output(command("printf", "%s|", *words), shell=True, text=True) == (
        "|".join(words) + "|"
    )
    monkeypatch.setattr(sys, "platform", "win32")
    assert command(*words) == r'cd "C:\my work" D:\用户 "a=[b,c]"'


def test_the_cache_moves_without_the_right_to_make_links(tmp_path, monkeypatch):
    def refused(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    project = tmp_path / "项目"
    (project / ".dvc/cache").mkdir(parents=True)
    (project / ".dvc/cache/kept").touch()
    monkeypatch.setattr(os, "symlink", refused)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DVC_STAGE", "check")
    with pytest.raises(UserError, match="Run the same command again"):
        ensure_ascii_cache(project)
    ensure_ascii_cache(project)
    (kept,) = tmp_path.rglob("kept")
    assert str(kept.parent) in (project / ".dvc/config.local").read_text()


class OnAConsole:
    """A worker whose streams, like a Windows console's, fail once it has started."""

    def __setstate__(self, state):
        sys.stdout = sys.stderr = object()

    def __getstate__(self):
        return True

    def say(self, text):
        print(text)
        return text


def test_workers_are_spawned_on_a_mac_and_can_print_on_a_windows_console(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "darwin")
        context = runpy.run_path(pool.__file__)["CONTEXT"]
    assert context.get_start_method() == "spawn"
    monkeypatch.setattr(pool, "CONTEXT", context)
    with closing(pool.Pool(OnAConsole(), 1, lambda: None)) as workers:
        assert list(workers.map("say", ["阳性"])) == [("阳性", "阳性")]
