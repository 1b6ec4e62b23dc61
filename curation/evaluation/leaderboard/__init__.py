"""`leaderboard`: rank scored and judged models."""
