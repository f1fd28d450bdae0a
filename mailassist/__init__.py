"""A desktop email assistant that learns your folders, on your own machine."""
