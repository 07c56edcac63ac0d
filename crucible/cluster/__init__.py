"""Other machines, reached through Dask. Nothing imports this without a [cluster] table or an invite."""

from importlib.util import find_spec

from crucible.errors import InputError

if not (find_spec("distributed") and find_spec("cryptography")):
    raise InputError("A cluster needs Dask. Install Crucible with its extra: pip install '.[cluster]'")
