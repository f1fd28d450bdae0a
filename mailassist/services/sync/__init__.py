"""The steps of a sync. `services.syncing` puts them in order."""
