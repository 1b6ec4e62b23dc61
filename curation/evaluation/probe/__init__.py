"""`baseline`: a linear probe on a frozen encoder."""
