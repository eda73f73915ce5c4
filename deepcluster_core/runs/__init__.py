"""Running a recipe, and the folder that a run leaves."""
