"""Make everything that the local judge ships: `python -m training DATA`.

Reads only DATA's `train/` folders and the cases in this folder. Every draw is seeded.
"""

import argparse
import json
from pathlib import Path

import msgspec

from ragauge.judges.local.heads import HEADS_FILE
from ragauge.judges.local.kit import Kit
from training.answers import fit_answer_heads
from training.memo import remember_readings
from training.support import fit_support_heads
from training.support.lexicon import build_lexicon
from training.support.rows import PUBLIC_SETS, read_public

PARTS = ("lexicon", "support", "answers")
FITTERS = {"support": fit_support_heads, "answers": fit_answer_heads}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--work", type=Path, default=Path(".training_cache"))
    options = parser.parse_args()
    remember_readings(options.work)
    if "lexicon" in options.only:
        build_lexicon(row for name in PUBLIC_SETS for row in read_public(options.data, name))
    heads = json.loads(HEADS_FILE.read_bytes())
    for kit in (Kit.english(), Kit.multilingual()):
        for part in [part for part in FITTERS if part in options.only]:
            heads[kit.name] |= msgspec.to_builtins(FITTERS[part](kit, options.data))
            HEADS_FILE.write_text(_one_head_a_line(heads))


def _one_head_a_line(heads: dict[str, dict[str, object]]) -> str:
    def lines(fitted: dict[str, object]) -> str:
        return ",\n".join(f'  "{name}": {json.dumps(fitted[name])}' for name in sorted(fitted))

    return "{" + ",\n".join(f'"{kit}": {{\n{lines(heads[kit])}\n}}' for kit in heads) + "}\n"


if __name__ == "__main__":
    main()
