"""`dcluster export`: the user's own rows or files, with their clusters."""
