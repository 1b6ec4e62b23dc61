"""`mme-emotion browse`: the local app."""
