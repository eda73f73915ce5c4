"""What a user does, a file for each, and the folder that a run leaves."""
