"""The kinds of task, and how an answer of each kind is read from a response."""
