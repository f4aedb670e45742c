"""A regular package, or the `tests` that one of Weave's dependencies installs would win."""
