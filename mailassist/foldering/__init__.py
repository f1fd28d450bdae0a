"""Which folder a message belongs in."""
