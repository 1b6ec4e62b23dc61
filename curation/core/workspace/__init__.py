"""The files that a curator edits, as validated models, and where everything lies."""
