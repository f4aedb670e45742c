"""Options from the environment and from `ragauge.toml`. Arguments and flags beat both."""

import os
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ragauge.core.errors import InputError

T = TypeVar("T")

CONFIG_NAME = "ragauge.toml"
SHARED_OPTIONS = ("store", "judge", "base_url", "model", "metrics", "models_dir", "nli_model")
COMMAND_TABLES = ("eval", "rank", "compare", "calibrate", "generate", "lab", "serve")
OTHER_TABLES = ("metric", "prices", "personas", "features", "alerts", "embeddings", "tracing")


@dataclass(frozen=True)
class Settings:
    path: Path = Path(CONFIG_NAME)
    values: dict[str, Any] = field(default_factory=dict)

    def option(self, name: str) -> str | None:
        """`RAGAUGE_NAME` from the environment, or else `name` from the top of the file."""
        return os.environ.get(f"RAGAUGE_{name.upper()}") or self.section(name, str, None)

    def section(self, name: str, shape: type[T], default: Any) -> T:
        """The file's entry `name`, checked against a type."""
        if name not in self.values:
            return default  # type: ignore[no-any-return]
        try:
            return msgspec.convert(self.values[name], shape, str_keys=True)
        except msgspec.ValidationError as error:
            raise InputError(f'{self.path}, "{name}": {error}') from error


def load_settings() -> Settings:
    """Read the file that `RAGAUGE_CONFIG` names, or `ragauge.toml` in the working directory."""
    named = os.environ.get("RAGAUGE_CONFIG")
    path = Path(named or CONFIG_NAME)
    if not named and not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 TOML: {error}") from error
    values = {key.replace("-", "_"): value for key, value in values.items()}
    for key in values:
        if key not in (known := (*SHARED_OPTIONS, *COMMAND_TABLES, *OTHER_TABLES)):
            hint = suggest(key, known) or " A command's option goes in its table, such as [eval]."
            raise InputError(f'{path}: "{key}" is not a setting.{hint}')
    return Settings(path, values)


def suggest(typed: str, known: Collection[str]) -> str:
    """A sentence that names the nearest known word, to append to an error. May be empty."""
    nearest = get_close_matches(typed, list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
