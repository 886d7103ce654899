"""The tables of Zhu et al. 2019."""
