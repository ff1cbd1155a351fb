"""What a run hands back: its verdict as text, as frames and as a saved file."""
