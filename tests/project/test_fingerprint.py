from logitpath.project.fingerprint import fingerprints


def test_a_stage_follows_its_own_helpers_and_its_libraries_versions(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def changed_by(name, text):
        before = fingerprints(tmp_path)
        write(name, text)
        return {stage for stage, value in fingerprints(tmp_path).items() if value != before[stage]}

    monkeypatch.syspath_prepend(tmp_path)
    write("stages/a.py", "def main():\n    from . import (\n        _tools,  # mine\n    )\n")
    write("stages/b.py", "import json, peer.inner as inner\n")
    write("stages/_tools.py", "from deeper import x\n")
    write("deeper.py", "x = 1\n")
    write("peer-1.dist-info/METADATA", "Name: peer\nVersion: 1\n")
    assert changed_by("deeper.py", "x = 2\n") == {"a"}
    assert changed_by("peer-1.dist-info/METADATA", "Name: peer\nVersion: 2\n") == {"b"}
    assert changed_by("unused.py", "") == set()
