"""The database: schema, migrations and every query."""
