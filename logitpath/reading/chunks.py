"""Cut a stream of text into chunks of whole rows, in UTF-8."""

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

from logitpath.errors import UserError
from logitpath.limits import MAX_ROW_BYTES

# Offered every encoding there is, chardet takes short Western files for Icelandic or Hebrew.
LIKELY_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
MOST_LINES_IN_A_CELL = 1000


class Chunk(NamedTuple):
    data: bytes
    start: int | None  # where the stream holds these very bytes, if it does
    encoding: str


def text_chunks(read: Callable[[int], bytes], size: int, encoding: str | None) -> Iterator[Chunk]:
    decoder = _Decoder(encoding)
    rest, start, ended = b"", 0, False
    while not ended:
        stored = read(size)
        ended = len(stored) < size
        text = rest + decoder.to_utf8(stored, final=ended)
        cut = len(text) if ended else _last_row_end(text)
        if cut:
            yield Chunk(text[:cut], None if decoder.changed else start, decoder.name)
        elif len(text) > MAX_ROW_BYTES:
            raise UserError(f"A row is longer than {MAX_ROW_BYTES >> 20} MB, which is the limit.")
        rest, start = text[cut:], start + cut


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


class _Decoder:
    """The encoding is settled by the first bytes that are not plain ASCII, wherever they come."""

    def __init__(self, encoding: str | None) -> None:
        self.name, self.changed = "ascii", False
        self._decoder: codecs.IncrementalDecoder | None = None
        if encoding:
            self._use(encoding)

    def to_utf8(self, data: bytes, final: bool) -> bytes:
        if self._decoder is None and (not data.isascii() or b"\0" in data[:100]):
            self._use(_guess_encoding(data))
        if self._decoder is None:
            return data
        try:
            text = self._decoder.decode(data, final)
        except UnicodeError:
            raise UserError(
                f"The file is not {self.name} text throughout. Set prepare.encoding, or save it "
                "as CSV in UTF-8."
            ) from None
        return text.encode() if self.changed else data

    def _use(self, encoding: str) -> None:
        try:
            "".encode(encoding)
            self.name = codecs.lookup(encoding).name
        except LookupError:
            raise UserError(
                f'prepare.encoding is "{encoding}", which is not known. Try utf-8, gbk or cp1252.'
            ) from None
        self._decoder = codecs.getincrementaldecoder(self.name)()
        self.changed = self.name != "utf-8"


def _guess_encoding(data: bytes) -> str:
    if b"\0" not in data[:100]:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(data)
            return "utf-8"
        except UnicodeDecodeError as error:
            data = data[max(0, error.start - 1000) :]
    import chardet

    guess = chardet.detect(data, include_encodings=LIKELY_ENCODINGS)["encoding"]
    if guess is None:
        raise UserError("The file is not a table. Use CSV, Excel, Parquet or LIBSVM.")
    return guess
