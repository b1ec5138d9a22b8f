"""The standard, with one module per chapter: argument checks, promotion and axes."""
