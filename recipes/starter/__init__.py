"""The data and the stages of the bundled model."""
