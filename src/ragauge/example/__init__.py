"""The bundled example: a fictional company's handbook, golden questions and two systems' answers.

All of it is model-written, and the faults in the answers were put there on purpose.
"""

from pathlib import Path

from ragauge.core.errors import InputError

FOLDER = Path(__file__).parent


def copy_example(destination: Path) -> list[Path]:
    """Copy the example's files. One that the user has changed is never overwritten."""
    sources = sorted([*FOLDER.glob("*.jsonl"), *FOLDER.glob("handbook/*.md")])
    copies = {destination / source.relative_to(FOLDER): source for source in sources}
    try:
        for copy, source in copies.items():
            if copy.exists() and copy.read_bytes() != source.read_bytes():
                raise InputError(f"{copy} is there already, and differs. Name another folder.")
        for copy, source in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes())
    except OSError as error:
        raise InputError(f"{destination} cannot be written: {error.strerror}") from error
    return list(copies)
