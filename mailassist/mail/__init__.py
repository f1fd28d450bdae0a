"""From a message's bytes to its fields, text and tokens."""
