"""The model that a run starts from: new, on an encoder's embeddings, or another model."""
