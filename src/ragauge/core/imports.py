"""Finding a user's object from `module:name`."""

import importlib
import os
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from ragauge.core.errors import InputError, describe_exception


def import_object(spec: str) -> Any:
    """Load `package.module:name` or `path/to/file.py:name`, from the working directory too."""
    place, _, name = spec.rpartition(":")
    folder = os.getcwd()
    if place.endswith(".py"):
        folder, place = str(Path(place).resolve().parent), Path(place).stem
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(place)
    except Exception as error:
        raise InputError(f'"{spec}" cannot be imported: {describe_exception(error)}') from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise InputError(f'"{spec}": {place} has nothing named "{name}"') from error
