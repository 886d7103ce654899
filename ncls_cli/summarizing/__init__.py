"""From files to checked summaries: the readers, sentence choice, models and checks, composed."""
