"""`dcluster sweep`: many runs, compared in one table."""
