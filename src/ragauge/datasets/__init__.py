"""Reading, writing, versioning and checking rows."""
