"""The `dcluster` command: one file per verb, and none with logic of its own."""
