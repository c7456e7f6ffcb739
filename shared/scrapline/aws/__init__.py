"""Everything that talks to AWS. Only this package imports its SDK."""
