"""Run models on clips: speech, cues, and the clients that ask a model."""
