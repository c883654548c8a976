"""Cut a stream of text into chunks of whole rows, in UTF-8."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from logitpath.errors import UserError
from logitpath.limits import MAX_ROW_BYTES
from logitpath.reading.options import Reading

# Offered every encoding there is, a detector takes short Western files for Icelandic or Hebrew.
LIKELY_ENCODINGS = ("utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252")
SAMPLE_BYTES, MOST_LINES_IN_A_CELL = 2**16, 1000
_UTF_16 = re.compile(rb"(?s)\xff\xfe|\xfe\xff|.?\0")
_ASK = "Set prepare.encoding (such as gbk, big5, cp1252 or cp1251), or save it as CSV in UTF-8."


def text_chunks(
    take: Callable[[int], bytes], size: int, options: Reading
) -> Iterator[tuple[bytes, str | None]]:
    """Each with the encoding, which the first bytes beyond ASCII settle, wherever they come."""
    encoding, decoder = options.encoding, None
    rest, ended = b"", False
    while not ended:
        data = take(size)
        ended = len(data) < size
        if not encoding and (not data.isascii() or _UTF_16.match(data)):
            encoding = _encoding_of(data, options)
        if encoding:
            try:
                "".encode(encoding)  # refuses codecs that are not for text, such as hex
                encoding = codecs.lookup(encoding).name
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(data, ended)
            except LookupError:
                raise UserError(f'There is no encoding "{encoding}". {_ASK}') from None
            except UnicodeError:
                raise UserError(f"The file is not {encoding} text throughout. {_ASK}") from None
            data = data if encoding == "utf-8" else text.encode()
        data = rest + data
        cut = len(data) if ended else _last_row_end(data)
        if cut:
            yield data[:cut], encoding
        elif len(data) > MAX_ROW_BYTES:
            raise UserError(f"A row is longer than {MAX_ROW_BYTES >> 20} MB, which is the limit.")
        rest = data[cut:]


def unify_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _encoding_of(data: bytes, options: Reading) -> str:
    likely = [*LIKELY_ENCODINGS, *filter(None, [options.trained_encoding])]
    sample = data[:SAMPLE_BYTES]
    if not _UTF_16.match(data):
        start = max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 500)
        sample = data[start : start + SAMPLE_BYTES]
        whole = sample.rstrip(bytes(range(128, 256)))  # the last character may be cut in two
        sample = sample if whole.isascii() else whole
        # 女 in GBK is Ů in UTF-8: only the model's own words tell them apart.
        if known := _words(" ".join(text for text in options.known if not text.isascii())):
            hits = {e: len(known & _words(sample.decode(e, "replace"))) for e in ["utf_8", *likely]}
            if any(hits.values()):
                return max(hits, key=hits.__getitem__)
        # The detector takes one in twenty UTF-8 tables with few accents for something else.
        with suppress(UnicodeDecodeError):
            if not codecs.getincrementaldecoder("utf_8")().decode(sample).isascii():
                return "utf_8"
    from charset_normalizer import from_bytes

    if match := from_bytes(sample, cp_isolation=likely).best():
        return match.encoding
    raise UserError(f"The file is not text in an encoding that can be told. {_ASK}")


def _words(text: str) -> set[str]:
    return {word for word in re.findall(r"[^\W\d]+", text) if not word.isascii()}


def _last_row_end(text: bytes) -> int:
    """Just past the last line end that is outside quotes; 0 if there is none."""
    end = b"\n" if text.rfind(b"\n") > len(text) // 2 or b"\r" not in text else b"\r"
    # A final \r may be half of \r\n.
    last = text.rfind(end, 0, len(text) - (end == b"\r")) + 1
    last += end == b"\r" and text[last : last + 1] == b"\n"
    cut, inside = last, b'"' in text and text.count(b'"', 0, last) % 2
    for _ in range(MOST_LINES_IN_A_CELL):
        if not inside:
            return cut
        earlier = text.rfind(end, 0, cut - 1) + 1
        cut, inside = earlier, (inside + text.count(b'"', earlier, cut)) % 2
    return last  # the odd quote is an inch mark or the like
