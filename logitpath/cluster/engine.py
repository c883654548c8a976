"""Where the blocks of a table are worked on: in this process, or on Dask."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TypeVar

from logitpath.blocks import Blocks
from logitpath.errors import UserError

Source = TypeVar("Source")

# The text, the typed rows, the encoded rows and the solver's copy can all be in memory at once.
COPIES_IN_MEMORY = 4


def choose_engine(requested: str, table_bytes: int) -> str:
    """The engine, memory or dask, for a table of this unpacked size."""
    if requested == "auto":
        import psutil

        fits = table_bytes * COPIES_IN_MEMORY < psutil.virtual_memory().available
        requested = "memory" if fits else "dask"
    if requested == "dask" and find_spec("distributed") is None:
        raise UserError(
            f'This table ({table_bytes / 1e9:.1f} GB) is to run on Dask: pip install "dask'
            '[distributed]", or set prepare.engine to memory.'
        )
    return requested


def open_blocks(sources: Sequence[Source], engine: str) -> Blocks[Source]:
    """One block for each source, such as a file's path; `map` then reads them where they stay."""
    if engine == "dask":
        from logitpath.cluster.blocks import DaskBlocks

        return DaskBlocks.of(sources)
    return Blocks(sources)
