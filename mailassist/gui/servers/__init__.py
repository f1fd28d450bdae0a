"""Accounts on a server, in the window."""
