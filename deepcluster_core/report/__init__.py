"""`report.html`: one page, with nothing outside it."""
