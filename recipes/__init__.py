"""Scripts that turn public corpora into records, and make the tables and pages of the manual."""
