"""Measurements. Run each as `python -m bench.NAME --help`."""
