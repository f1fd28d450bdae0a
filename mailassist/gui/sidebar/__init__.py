"""The left column: places and folders."""
