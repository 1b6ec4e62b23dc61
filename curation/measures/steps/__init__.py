"""The steps on single clips, as a workspace sets them up. The stages run them, and `plan` lists them."""
