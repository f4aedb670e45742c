"""A sample becomes findings here: by local models, by an LLM or by a panel."""
