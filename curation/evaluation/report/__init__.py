"""`report`: the tables, figures, citations and methods of a benchmark paper."""
