"""Which rows the head is fitted on. The encoder's time is what limits their number."""

from pathlib import Path
from random import Random

from training.support.cases import read_cases
from training.support.planted import plant_errors
from training.support.records import make_records
from training.support.rows import Row, read_public

SEED = 0
MOST_ROWS = {
    "ragtruth": 391,
    "clapnq": 380,
    "summedits": 1600,
    "expertqa": 900,
    "wice": 400,
    "begin": 800,
}
RECORDS = 90


def gather_rows(data: Path) -> list[Row]:
    rows = [*read_cases(Random(SEED)), *make_records(RECORDS, Random(SEED))]
    for name, most in MOST_ROWS.items():
        public = list(read_public(data, name))
        Random(SEED).shuffle(public)
        rows += public[:most]
    answers = [row for row in rows if row.source in ("ragtruth", "clapnq")]
    return [*rows, *plant_errors(answers, Random(SEED))]
