"""From a folder to a digest: which documents get a summary, and how the summaries are shown."""
