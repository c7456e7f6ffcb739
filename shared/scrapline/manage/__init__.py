"""The service layer: every verb that takes no lease. `Client` is its public face."""
