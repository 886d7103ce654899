"""The Transformer, and the folder that stores one."""
