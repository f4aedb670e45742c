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
    "summedits": 700,
    "expertqa": 500,
    "wice": 150,
    "begin": 500,
}
RECORDS = 60


def gather_rows(data: Path) -> list[Row]:
    rows = [*read_cases(Random(SEED)), *make_records(RECORDS, Random(SEED))]
    for name, most in MOST_ROWS.items():
        public = list(read_public(data, name))
        Random(SEED).shuffle(public)
        rows += public[:most]
    answers = [row for row in rows if row.source in ("ragtruth", "clapnq")]
    return [*rows, *plant_errors(answers, Random(SEED))]
