from pathlib import Path
from string import Formatter

import pytest

from logitpath import wording
from logitpath.wording import entries, in_words, language_of

FOLDER = Path(wording.__file__).parent
ENGLISH = sorted(path.name for path in (FOLDER / "en").glob("*.toml"))


def placeholders(file):
    return {
        code: {name for _, name, _, _ in Formatter().parse(words) if name}
        for code, words in entries(file).items()
    }


@pytest.mark.parametrize("name", ENGLISH)
def test_chinese_has_every_code_with_the_same_placeholders(name):
    assert placeholders(FOLDER / "zh" / name) == placeholders(FOLDER / "en" / name)


def test_no_code_is_in_two_files():
    codes = [code for name in ENGLISH for code in entries(FOLDER / "en" / name)]
    assert sorted(codes) == sorted(set(codes))


def test_a_list_in_a_note_is_punctuated_in_the_notes_language():
    finding = {"code": "class_not_evaluated", "values": {"classes": list("abcdefghij")}}
    assert '"g", "h" and 2 more.' in in_words(finding)
    assert "“g”、“h”及另外 2 项" in in_words(finding, "zh")


def test_a_users_own_note_is_left_as_it_is():
    assert in_words({"code": "Capped {x}.", "values": {}}, "zh") == "Capped {x}."


@pytest.mark.parametrize(
    ("names", "language"),
    [("age sex y", "en"), ("年龄 BMI ALT y", "zh"), ("a b c d 备注", "en"), ("年齢 タバコ", "en")],
)
def test_the_language_is_that_of_the_names(names, language):
    assert language_of(names.split()) == language
