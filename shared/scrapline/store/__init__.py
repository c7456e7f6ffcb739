"""Every MongoDB call. Each write touches one document; there are no transactions."""
