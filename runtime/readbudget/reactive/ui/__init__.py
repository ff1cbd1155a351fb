"""UI: the tree that a pattern builds, the renders that keep it current, and the page that a user acts on."""
