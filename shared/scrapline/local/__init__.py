"""The laptop's stand-ins for the cloud: a database, worker processes, secrets and evidence."""
