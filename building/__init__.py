"""The commands that build the shipped models. They are not installed with the product."""
