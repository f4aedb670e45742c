"""Runs, presented: terminal, HTML, Markdown and JUnit."""
