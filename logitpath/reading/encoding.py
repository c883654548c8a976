"""Which encoding some bytes are in."""

import codecs
import re
from collections.abc import Collection
from contextlib import suppress

from logitpath.errors import UserError

SAMPLE_BYTES = 2**16
UTF_16 = re.compile(rb"(?s)\xff\xfe|\xfe\xff|.?\0")
ASK = "Set prepare.encoding (such as gbk, big5, cp949, cp932 or cp1251), or save it in UTF-8."
# Never guessed, since a few words could be in any of them; taken if they spell an expected word.
BY_WORDS = ("gb18030", "cp1252", "cp950", "cp949", "cp932", "cp1251", "cp1250")

_COMMON_CHINESE = re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]")
# Hangul has the very bytes of the common Chinese characters.
_COMMON_KOREAN = (
    "가간강개거건결경계고공과관광교구국군그금기나남내녀년는니다단당대도동등라량력령로료류리마만명"
    "무문물미민반발방별보부분비사산상생서선성세소수시식신실아안액양어업없에여역연영예오요용우울원월"
    "위유율은을음의이인일임입있자장재저적전점정제조족졸종주중지직진차천체초출치통평하학한합해행현형혼화회"
)
_ACCENT, _HIGH = rb"[\xc0-\xff\x8a\x8c\x8e\x9a\x9c\x9e]", rb"[\x80-\xff]"
_SIGN = rb"[\x80\x85\x91-\x99\xa0\xa1\xa3\xa5\xa9-\xab\xae\xb0-\xb5\xb7\xba-\xbf\xd7]"
# Accents are in words with plain letters, and signs such as € and ° stand alone.
_WESTERN = re.compile(
    rb"(?<=[A-Za-z])%b{1,2}|%b{1,2}(?=[A-Za-z])|(?<!%b)(?:%b|[\xe0\xe8\xe9])(?!%b)"
    % (_ACCENT, _ACCENT, _HIGH, _SIGN, _HIGH)
)


def encoding_of(data: bytes, known: Collection[str], trained: str | None = None) -> str:
    """`known` are texts that it may hold: the names in the settings, or a model's words."""
    sample, likely = data[:SAMPLE_BYTES], ["utf_16", "utf_16_le", "utf_16_be"]
    if not UTF_16.match(data):
        start = max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 500)
        sample = data[start : start + SAMPLE_BYTES]
        whole = sample.rstrip(bytes(range(128, 256)))  # the last character may be cut in two
        sample = sample if whole.isascii() else whole
        # 女 in GBK is Ů in UTF-8: only words that are known tell them apart.
        if words := _words(" ".join(text for text in known if not text.isascii())):
            tried = filter(None, ["utf-8", trained, *BY_WORDS])
            hits = {e: len(words & _words(sample.decode(e, "replace"))) for e in tried}
            if any(hits.values()):
                return max(hits, key=hits.__getitem__)
        # The detector takes one in twenty UTF-8 tables with few accents for something else.
        with suppress(UnicodeDecodeError):
            if not codecs.getincrementaldecoder("utf-8")().decode(sample).isascii():
                return "utf-8"
        likely *= b"\0" in sample
        likely += ["gb18030"] * _may_be_gbk(sample) + ["cp1252"] * may_be_western(sample)
        likely += filter(None, [trained])
    from charset_normalizer import from_bytes

    if likely and (match := from_bytes(sample, cp_isolation=likely).best()):
        return match.encoding
    raise UserError(f"The file is not text in an encoding that can be told. {ASK}")


def may_be_western(data: bytes) -> bool:
    return sum(map(len, _WESTERN.findall(data))) >= len(re.findall(_HIGH, data)) * 2 / 3


def _may_be_gbk(data: bytes) -> bool:
    """Most pairs of bytes are something in GBK, but those of other scripts are rare characters."""
    pairs = re.findall(rb"(?s)[\x81-\xfe].", data)
    common = list(filter(_COMMON_CHINESE.match, pairs))
    korean = [pair for pair in pairs if pair.decode("cp949", "replace") in _COMMON_KOREAN]
    return len(common) > len(pairs) * 2 / 3 and len(korean) < len(pairs) * 2 / 3


def _words(text: str) -> set[str]:
    return {word for word in re.findall(r"[^\W\d]+", text) if not word.isascii()}
