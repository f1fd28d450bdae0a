"""The list of messages, and what can be done from it."""
