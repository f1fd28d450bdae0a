"""One module for each thing a user does, shared by the window and the command line."""
