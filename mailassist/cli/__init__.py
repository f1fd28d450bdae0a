"""The command line: parses input and prints results."""
