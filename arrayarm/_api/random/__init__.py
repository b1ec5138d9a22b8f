"""The random generator. `source` draws, and each family of distributions adds its methods."""
