"""Vectors for words and people. Knows nothing of mail."""
