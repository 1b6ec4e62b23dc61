"""What every other package stands on: errors, digests, the tables and the registry."""
