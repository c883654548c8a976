import pytest

from logitpath.tracking.masking import without_cells


@pytest.mark.parametrize(
    "message",
    [
        'Column "age" holds "Zhang "Qiuyue" Wei", "male" and "张三" among its numbers.',
        'Column "age" holds "13912345678\nmale',
        "The file cannot be read: 张三;Qiuyue;13912345678",
        "Set prepare.missing to [male, 139].",
        "ValueError: could not convert string to float: 'male'",
    ],
)
def test_no_cell_is_left(message):
    masked = without_cells(message, ["age"])
    assert not [cell for cell in ("Zhang", "Qiuyue", "张", "139", "male") if cell in masked]
    assert masked.split()[0] == message.split()[0]


def test_the_cause_and_the_cure_are_left():
    message = 'Column "年龄" holds "secret" in line 12. Add it to prepare.missing.'
    expected = 'Column "年龄" holds … in line …. Add it to prepare.missing.'
    assert without_cells(message, ["年龄", "other"]) == expected
