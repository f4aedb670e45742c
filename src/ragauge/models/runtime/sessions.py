"""ONNX Runtime sessions, and the converted models that they load from disk."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ragauge.models.runtime.files import GRAPH, damaged
from ragauge.models.runtime.graph import WEIGHTS_FILE, Graph

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
_ERRORS_ONLY = 3


def gpu_providers() -> list[str]:
    return [name for name in _GPUS if name in onnxruntime.get_available_providers()]


def open_session(path: Path) -> Any:
    """A session that gives each call one thread. Cores are filled by calls side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    # Processors without VNNI overflow on signed 8-bit weights; this makes them unsigned there.
    options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=[*gpu_providers(), _CPU])
    except Exception as error:  # its exceptions share no narrower base
        raise damaged(path, str(error).partition("\n")[0]) from error


def converted(key: str, write: Callable[[Graph], None]) -> Path:
    """The graph that `write` makes, kept under `key` so that it is made once."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    folder = Path(HF_ASSETS_CACHE) / "ragauge" / key
    if not _is_whole(folder):
        try:
            _write_whole(folder, write)
        except OSError:  # a read-only home, as in many containers
            scratch = tempfile.mkdtemp(prefix="ragauge-")
            atexit.register(shutil.rmtree, scratch, ignore_errors=True)
            folder = Path(scratch) / key
            _write_whole(folder, write)
    return folder / GRAPH


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "sizes").read_text() == _sizes(folder)
    except OSError:
        return False


def _sizes(folder: Path) -> str:
    return " ".join(str((folder / file).stat().st_size) for file in (GRAPH, WEIGHTS_FILE))


def _write_whole(folder: Path, write: Callable[[Graph], None]) -> None:
    """Processes that race write the same bytes, and each file arrives in one step."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as place:
        draft = Path(place)
        with (draft / WEIGHTS_FILE).open("wb") as weights:
            graph = Graph(weights)
            write(graph)
        (draft / GRAPH).write_bytes(graph.serialise())
        (draft / "sizes").write_text(_sizes(draft))
        for file in (WEIGHTS_FILE, GRAPH, "sizes"):
            os.replace(draft / file, folder / file)
