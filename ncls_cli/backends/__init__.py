"""Things that turn texts into hypotheses, finding them by name, and running them."""
