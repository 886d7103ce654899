"""Making a model's numbers, names and terms the source's."""
