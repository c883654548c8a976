"""From bytes in any encoding to chunks of whole rows, in UTF-8."""

import codecs
import math
import re
from collections.abc import Callable, Iterator

import numpy as np

from logitpath.errors import UserError
from logitpath.limits import MAX_ROW_BYTES
from logitpath.reading.options import Reading

SAMPLE_BYTES, MOST_LINES_IN_A_CELL = 2**16, 1000
MOST_CHAOS = 0.2  # charset-normalizer's usual limit
ASK = "Set prepare.encoding (such as gbk, big5, cp949, cp932 or cp1251), or save it in UTF-8."
# Never guessed, since a few words could be in any of them; taken if they spell an expected word.
BY_WORDS = ("gb18030", "cp1252", "cp950", "cp949", "cp932", "cp1251", "cp1250")

_UTF_16 = re.compile(rb"(?s)\xff\xfe|\xfe\xff|.?\0")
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


def text_chunks(
    take: Callable[[int], bytes], size: int, options: Reading
) -> Iterator[tuple[bytes, str | None]]:
    """Each with the encoding, which the first bytes beyond ASCII settle, wherever they come."""
    encoding, decoder, rest, ended = options.encoding, None, b"", False
    while not ended:
        ended = len(data := take(size)) < size
        if not encoding and (not data.isascii() or _UTF_16.match(data)):
            encoding = encoding_of(data := data + take(SAMPLE_BYTES), options)
        if encoding:
            try:
                "".encode(encoding)  # refuses codecs that are not for text, such as hex
                encoding = codecs.lookup(encoding).name
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(data, ended)
            except LookupError:
                raise UserError(f'There is no encoding "{encoding}". {ASK}') from None
            except UnicodeError:
                raise UserError(f"The file is not {encoding} text throughout. {ASK}") from None
            data = data if encoding == "utf-8" else text.encode()
        data = rest + data
        # Each byte keeps its place in the file. A last \r may be half of \r\n, and so waits.
        data = re.sub(rb"\r(?=[^\n])", b"\n", data) if b"\r" in data else data
        if cut := len(data) if ended else _last_row_end(data):
            yield data[:cut], encoding
        elif len(data) > MAX_ROW_BYTES:
            raise UserError(f"A row is longer than {MAX_ROW_BYTES >> 20} MB, which is the limit.")
        rest = data[cut:]


def encoding_of(data: bytes, options: Reading) -> str:
    sample, likely = data[:SAMPLE_BYTES], ["utf_16", "utf_16_le", "utf_16_be"]
    if not _UTF_16.match(data):
        start = max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 500)
        sample = data[start : start + SAMPLE_BYTES]
        if len(sample) == SAMPLE_BYTES:  # its last character may be cut in two
            sample = sample.rstrip(bytes(range(128, 256)))
        trained = [*filter(None, [options.trained_encoding])]
        # 女 in GBK is Ů in UTF-8: only words that are known tell them apart.
        if words := _words(" ".join([*options.expected, *options.known])):
            named = ["utf-8", *trained, *BY_WORDS]
            hits = {each: len(words & _words(sample.decode(each, "replace"))) for each in named}
            if any(hits.values()):
                return max(hits, key=hits.__getitem__)
        likely = ["utf_8", *likely * (b"\0" in sample), *trained]
        likely += ["gb18030"] * _may_be_gbk(sample) + ["cp1252"] * may_be_western(sample)
    from charset_normalizer import from_bytes

    # With no threshold it lists all that decode. It scores text as prose, which a table is not,
    # so UTF-8 wins whatever its score: other encodings are seldom valid as that.
    found = from_bytes(sample, cp_isolation=likely, threshold=math.inf, preemptive_behaviour=False)
    for match in sorted(found, key=lambda match: match.encoding != "utf_8"):
        if match.encoding == "utf_8" or match.bom or match.chaos < MOST_CHAOS:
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


def unify_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _last_row_end(text: bytes) -> int:
    """Just past the last line end that is outside quotes; 0 if there is none."""
    cut = last = text.rfind(b"\n") + 1
    inside = b'"' in text and text.count(b'"', 0, last) % 2
    for _ in range(MOST_LINES_IN_A_CELL):
        if not inside:
            return cut
        earlier = text.rfind(b"\n", 0, cut - 1) + 1
        cut, inside = earlier, (inside + text.count(b'"', earlier, cut)) % 2
    return last  # the odd quote is an inch mark or the like
