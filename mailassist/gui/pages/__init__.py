"""The screens other than the mailbox."""
