"""Cut a stream of text into chunks of whole rows, in UTF-8."""

import codecs
from collections.abc import Callable, Collection, Iterator

from logitpath.errors import UserError
from logitpath.limits import MAX_ROW_BYTES
from logitpath.reading.encoding import ASK, UTF_16, encoding_of
from logitpath.reading.options import Reading

MOST_LINES_IN_A_CELL = 1000


def text_chunks(
    take: Callable[[int], bytes], size: int, options: Reading, expected: Collection[str]
) -> Iterator[tuple[bytes, str | None]]:
    """Each with the encoding, which the first bytes beyond ASCII settle, wherever they come."""
    encoding, decoder = options.encoding, None
    rest, ended = b"", False
    while not ended:
        data = take(size)
        ended = len(data) < size
        if not encoding and (not data.isascii() or UTF_16.match(data)):
            encoding = encoding_of(data, [*expected, *options.known], options.trained_encoding)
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
        cut = len(data) if ended else _last_row_end(data)
        if cut:
            yield data[:cut], encoding
        elif len(data) > MAX_ROW_BYTES:
            raise UserError(f"A row is longer than {MAX_ROW_BYTES >> 20} MB, which is the limit.")
        rest = data[cut:]


def unify_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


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
