"""Comparing systems for people: the page, its charts, and blind ratings."""
