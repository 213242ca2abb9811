"""Readers and bundled data."""
