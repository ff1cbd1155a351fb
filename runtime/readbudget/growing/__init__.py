"""Finding slow scaling from one small example: shapes enlarge it, and a funnel narrows them down to findings."""
