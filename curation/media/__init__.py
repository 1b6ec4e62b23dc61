"""Probe, cut and decode: the only code that knows ffmpeg and decord."""
