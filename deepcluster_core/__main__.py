"""`python -m deepcluster_core` is `dcluster`."""

from deepcluster_core.cli.app import app

app(prog_name="dcluster")
