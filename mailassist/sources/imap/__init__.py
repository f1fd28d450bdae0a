"""Talks to IMAP servers: bytes and UIDs in, moves out. Knows nothing of the library."""
