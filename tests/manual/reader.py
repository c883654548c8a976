"""Follow a page of the manual as a reader would, and check what it says comes out.

sh, python      run it. Installing and `logitpath ui` are tested elsewhere
python, # FILE  save it as that file
yaml, # FILE    set those keys in that file
diff, # FILE    make that edit
text            each line must be in what the block before it printed; `…` stands for anything
<!-- FILE -->   each row of the table below must be in a row of that Word or Excel file
"""

import io
import re
import shlex
from contextlib import chdir, redirect_stdout

import docx
import openpyxl
from ruamel.yaml import YAML

from tests.pipeline.driver import ROOT, Project

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```|^<!-- (\S+) -->\n(.*?)\n$", re.DOTALL | re.MULTILINE)
NOT_RUN = ("python -m venv", "source ", "pip install", "logitpath ui")
AUTHOR = {
    f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
}


class Reader:
    def __init__(self, folder, warm):
        """`warm` runs logitpath and `dvc repro` in this process, to save their start-up."""
        self.folder = self.before = folder
        self.warm, self.names, self.printed = warm, {}, ""

    def follow(self, page):
        for language, block, file, table in BLOCK.findall((ROOT / page).read_text("utf-8")):
            if file:
                self._check_table(self.folder / file, table)
            elif header := re.match(r"# (\S+)\n", block):
                _edit(self.folder / header[1], language, block[header.end() :])
            elif language == "text":
                _check(block.splitlines(), self.printed)
            else:
                self.printed = {"sh": self._shell, "python": self._python}[language](block)

    def _shell(self, block):
        return "".join(map(self._command, block.replace("\\\n", "").splitlines()))

    def _command(self, line):
        words, project = shlex.split(line, comments=True), Project(self.folder, **AUTHOR)
        if line.startswith(NOT_RUN):
            return ""
        if words[0] == "cd":
            place = self.before if words[1] == "-" else (self.folder / words[1]).resolve()
            self.before, self.folder = self.folder, place
            return ""
        is_ours = words[0] == "logitpath" or words == ["dvc", "repro"]
        if self.warm and is_ours:
            printed = project.call(shlex.join(words))
        else:
            printed = project.run(shlex.join(["bash", "-ec", line]))
        for name in re.findall(r"--(?:out|rejects) (\S+)", line):
            assert (self.folder / name).stat().st_size
        return printed

    def _python(self, block):
        with chdir(self.folder), redirect_stdout(io.StringIO()) as output:
            exec(block, self.names)
        return output.getvalue()

    def _check_table(self, file, table):
        if file.suffix == ".docx":
            rows = [row.cells for each in docx.Document(file).tables for row in each.rows]
            lines = (" ".join(cell.text for cell in row) for row in rows)
        else:
            rows = [row for sheet in openpyxl.load_workbook(file) for row in sheet]
            lines = (" ".join(map(_as_excel_shows, row)) for row in rows)
        _check([row.replace("|", "") for row in table.splitlines()[2:]], "\n".join(lines))


def _edit(file, language, block):
    if language == "yaml":
        yaml = YAML()
        return yaml.dump(_merged(yaml.load(file), yaml.load(block)), file)
    if language == "diff":
        lines, text = block.splitlines(keepends=True), file.read_text("utf-8")
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"{file.name} should have, once:\n{old}"
        block = text.replace(old, new)
    file.write_text(block, "utf-8")


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}


def _as_excel_shows(cell):
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value:.{cell.number_format.count('0') - 1}%}"
    return str(cell.value)


def _check(lines, printed):
    missing = "\n".join(line for line in lines if not shows(line, printed))
    assert not missing, f"The page shows\n{missing}\nbut what came out is\n{printed}"


def shows(line, printed):
    parts = re.split(r"(\d+\.\d+|\s*…\s*|\s+)", line.strip())
    parts[::2], parts[1::2] = map(re.escape, parts[::2]), map(_loosely, parts[1::2])
    return bool(re.search(rf"(?<!\d){''.join(parts)}(?!\d)", printed))


def _loosely(part):
    """A last decimal may differ by one, as it can between processors."""
    if not part[0].isdigit():
        return ".*" if "…" in part else " +"
    places = len(part.partition(".")[2])
    near = (f"{float(part) + step / 10**places:.{places}f}" for step in (-1, 0, 1))
    return rf"(?<!\d)({'|'.join(map(re.escape, near))})"
