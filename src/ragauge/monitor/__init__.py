"""Production: trace intake, online scoring, measures and alerts."""
