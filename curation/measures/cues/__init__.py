"""Measurements of a clip's sound and picture, and the sentences made from them. No code here sees a label."""
