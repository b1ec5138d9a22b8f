"""The everyday group: single calls of the kind that scripts are made of, at four sizes."""
