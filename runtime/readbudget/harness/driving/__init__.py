"""Taking one test through its steps."""
