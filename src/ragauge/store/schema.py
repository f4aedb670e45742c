"""The registry of tables. Each module of the store declares its own; migrations create them."""

import sqlalchemy as sa

metadata = sa.MetaData()
