"""Everything that talks to AWS. Only this package imports boto3."""
