"""From records and settings to a trained model folder."""
