"""People's labels of a run's rows, and the rows that the review queue has drawn for them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _row() -> list[sa.Column[Any]]:
    return [
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("metric", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
    ]


def upgrade() -> None:
    op.create_table(
        "labels",
        *_row(),
        sa.Column("reviewer", sa.Text, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    )
    op.create_table(
        "label_draws",
        *_row(),
        sa.Column("reviewer", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    )
