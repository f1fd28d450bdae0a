"""Where mail comes from and goes to: bytes in, bytes out."""
