"""Where a local model's files are: in a folder that the user names, or in Hugging Face's cache."""

import hashlib
import os
import re
import sys
import threading
from functools import cache
from pathlib import Path

from ragauge.core.cache import digest
from ragauge.core.errors import ModelError
from ragauge.core.settings import load_settings

CONFIG, TOKENIZER, WEIGHTS, GRAPH = FILES = (
    "config.json",
    "tokenizer.json",
    "model.safetensors",
    "model.onnx",
)
DOWNLOADED = (CONFIG, TOKENIZER, WEIGHTS)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_downloading = threading.Lock()

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def identify(name: str) -> str:
    """What tells this model from any other, found without downloading or loading it."""
    if not (folder := Path(name).expanduser()).is_dir():
        return name
    return f"{folder.resolve().name}@{_content_hash(folder, stamp(_checked(folder)))}"


def stamp(folder: Path) -> str:
    """A hash that changes when any of the model's files is replaced."""
    paths = [(folder / file).resolve() for file in FILES if (folder / file).is_file()]
    return digest([(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths])[:16]


def locate(name: str) -> Path:
    """The folder that holds the model. Opens a connection only if files are missing."""
    if (folder := Path(name).expanduser()).is_dir():
        return _checked(folder)
    if not _HUB_NAME.fullmatch(name):
        raise ModelError(f'"{name}" is neither a folder nor the name of a Hugging Face model.')
    if models_dir := load_settings().option("models_dir"):
        return _in_models_dir(name, Path(models_dir).expanduser())
    with _downloading:
        return _in_hub_cache(name) or _download(name)


def damaged(path: Path, cause: object) -> ModelError:
    return ModelError(
        f"{path} is damaged or only partly downloaded: {cause}. Delete {path.resolve()} and run "
        "again; if you copied it there yourself, copy it afresh."
    )


@cache
def _content_hash(folder: Path, _stamp: str) -> str:
    hashes = []
    for path in (folder / file for file in FILES if (folder / file).is_file()):
        with path.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(hashes)[:16]


def _checked(folder: Path) -> Path:
    wanted = (CONFIG, TOKENIZER, GRAPH if (folder / GRAPH).is_file() else WEIGHTS)
    if missing := [file for file in wanted if not (folder / file).is_file()]:
        raise ModelError(
            f"{folder} lacks {' and '.join(missing)}. A model's folder holds {CONFIG}, "
            f"{TOKENIZER}, and {WEIGHTS} or {GRAPH}."
        )
    return folder


def _in_models_dir(name: str, root: Path) -> Path:
    for folder in (root / name, root / Path(name).name):
        if folder.is_dir():
            return _checked(folder)
    if cached := _in_hub_cache(name, root):
        return cached
    raise ModelError(
        f"The model {name} is not in {root}, which models_dir names. "
        f"To put it there: {_command(name, root)}"
    )


def _in_hub_cache(name: str, root: Path | None = None) -> Path | None:
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = (root or Path(HF_HUB_CACHE)) / f"models--{name.replace('/', '--')}"
    complete = [
        folder
        for folder in repository.glob("snapshots/*")
        if all((folder / file).is_file() for file in DOWNLOADED)
    ]
    # The oldest, so that scores do not shift when another program fetches a newer revision.
    return min(complete, key=lambda folder: (folder / WEIGHTS).stat().st_mtime, default=None)


@cache
def _announce(name: str) -> None:
    print(f"Downloading {name}; this happens once.", file=sys.stderr)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    _announce(name)
    for file in DOWNLOADED:
        try:
            folder = Path(hf_hub_download(name, file)).parent
        except Exception as error:  # the client raises its own, its HTTP library's and the OS's
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"{file} of the model {name} cannot be downloaded: {cause}. Check the name and "
                f"the connection, and run again. Or, on a machine that is online, run "
                f"`{_command(name, Path('models'))}`, copy the folder here, and set "
                "RAGAUGE_MODELS_DIR=models."
            ) from error
    return _checked(folder)


def _command(name: str, root: Path) -> str:
    return f"hf download {name} {' '.join(DOWNLOADED)} --local-dir {root / name}"
