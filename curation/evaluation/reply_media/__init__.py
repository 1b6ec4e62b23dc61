"""Rate the speech and the talking face of generated replies: by measures that need no judge, and by people."""
