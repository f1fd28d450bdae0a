"""Shipped read-only models, each with a card."""
