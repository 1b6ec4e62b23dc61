"""Complete a published edition from the reader's own copies of its sources."""
