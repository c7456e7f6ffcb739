"""What people do to scraps and ask about them. The command line and dashboard both come here."""
