"""Before any work: check params.yaml, and note which code each stage will run."""

from pathlib import Path

from logitpath.files import write_text
from logitpath.layout import CODE
from logitpath.params.load import load_params
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.fingerprint import fingerprints
from logitpath.terminal import short_errors


def main() -> None:
    with short_errors():
        load_params().prepare.check_data_exists()
        ensure_ascii_cache(Path.cwd())
        for stage, fingerprint in fingerprints().items():
            write_text(CODE / stage, fingerprint + "\n")


if __name__ == "__main__":
    main()
