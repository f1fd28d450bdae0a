"""Colours, icons and the small widgets that every screen is made of."""
