"""The round trip to raters: what to hand out, the two forms, and the votes that come back."""
