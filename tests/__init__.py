"""A regular package, or the top-level `tests` that one of Weave's dependencies installs would win."""
