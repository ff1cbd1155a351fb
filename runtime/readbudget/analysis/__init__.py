"""What several reports say together: what changed, and how cost grows."""
