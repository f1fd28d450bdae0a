"""The library: one SQLite file, and all the SQL."""
