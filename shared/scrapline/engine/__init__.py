"""Only what holds a lease or sends: the tick, the reaper, a run and the deliveries."""
