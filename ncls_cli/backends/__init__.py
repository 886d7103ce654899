"""Things that turn texts into hypotheses, and the resolver that finds them by name."""
