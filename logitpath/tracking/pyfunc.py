"""Write a model as an MLflow pyfunc folder, which needs neither logitpath nor a pickle.

Its YAML files are written as JSON, which is YAML too.
"""

import hashlib
import io
import platform
import re
import shutil
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlflow.models import Model as MlflowModel
from mlflow.types.schema import AnyType, ColSpec, Schema

from logitpath.files import write_json, write_text
from logitpath.layout import MODEL
from logitpath.model.file import load
from logitpath.model.model import Model

REQUIREMENTS = ("mlflow", "numpy", "pandas")
LOADER = "tracking.served"
CODE = "code.zip"  # Python imports from a zip, and one file is one upload.
OWN_IMPORT = re.compile(r"^from logitpath\.([\w.]+) import", re.MULTILINE)


def write_pyfunc(model_json: Path, folder: Path, **ids: Any) -> None:
    """`ids` are the `run_id` and `model_id` that it is logged under."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(model_json, folder / MODEL.name)
    package, archive = _code()
    (folder / CODE).write_bytes(archive)
    _write_environment(folder)
    # Spelt out, since `mlflow.pyfunc` and `ModelSignature` would import pandas.
    flavor = {
        "loader_module": f"{package}.{LOADER}",
        "python_version": platform.python_version(),
        "data": MODEL.name,
        "code": CODE,
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    }
    description = MlflowModel(flavors={"python_function": flavor}, **ids).to_dict()
    write_json(folder / "MLmodel", description | {"signature": _signature(load(model_json))})


def _signature(model: Model) -> dict[str, str | None]:
    # MLflow refuses integers for a `double` and an empty column for a `string`, and pandas reads
    # one column as either, depending on its gaps. The model itself checks every value.
    inputs = [ColSpec(AnyType(), name) for name in model.columns]
    outputs = [ColSpec("double", name) for name in model.probability_names]
    return {
        "inputs": Schema([*inputs]).to_json() if inputs else None,
        "outputs": Schema([*outputs, ColSpec("string", "prediction")]).to_json(),
    }


def _write_environment(folder: Path) -> None:
    python, pins = platform.python_version(), _pins()
    write_text(folder / "requirements.txt", "\n".join(pins) + "\n")
    write_json(
        folder / "python_env.yaml",
        {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]},
    )
    dependencies = [f"python={python}", "pip", {"pip": pins}]
    write_json(
        folder / "conda.yaml",
        {"name": "logitpath-model", "channels": ["conda-forge"], "dependencies": dependencies},
    )


@cache
def _pins() -> list[str]:
    return [f"{name}=={version(name)}" for name in REQUIREMENTS]


@cache
def _code() -> tuple[str, bytes]:
    """The loader and all it imports, as a zipped package whose name is a hash of its source.

    MLflow puts a model's code first on `sys.path`. Under our own name, it would hide an installed
    logitpath, or be hidden by the code of a model loaded earlier.
    """
    root = Path(__file__).resolve().parents[1]
    sources: dict[str, str] = {}
    wanted = [LOADER]
    while wanted:
        path = wanted.pop().replace(".", "/") + ".py"
        if path not in sources:
            sources[path] = (root / path).read_text("utf-8")
            wanted += OWN_IMPORT.findall(sources[path])
    sources |= {Path(path).with_name("__init__.py").as_posix(): "" for path in sources}
    files = sorted(sources.items())
    package = f"logitpath_{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, source in files:
            renamed = OWN_IMPORT.sub(rf"from {package}.\1 import", source)
            archive.writestr(zipfile.ZipInfo(f"{package}/{path}"), renamed)
    return package, content.getvalue()
