"""Snapshots of feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "feed_bodies",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "feed_fetches",
        sa.Column("key", sa.Integer, primary_key=True),
        sa.Column("feed", sa.Text, nullable=False, index=True),
        sa.Column("fetched", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, sa.ForeignKey("feed_bodies.digest"), nullable=False),
    )
