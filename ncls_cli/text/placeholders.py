"""Marks that stand in for what must not be translated, such as a URL or a glossary's term.

They have the form that software's own messages use, which translators of every kind have met.
"""

PLACEHOLDERS = tuple(f"{{{digit}}}" for digit in range(10))
