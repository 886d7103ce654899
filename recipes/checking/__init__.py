"""Building the dictionary that `ncls check` compares words with."""
