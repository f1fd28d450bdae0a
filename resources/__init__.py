"""Icons, styles and the sample mailbox."""
