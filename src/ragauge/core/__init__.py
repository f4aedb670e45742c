"""The records that every layer shares: samples, findings, scores, settings and errors."""
