"""What a message is about: keywords and tags."""
