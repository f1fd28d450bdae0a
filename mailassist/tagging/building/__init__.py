"""The commands that build the shipped models."""
