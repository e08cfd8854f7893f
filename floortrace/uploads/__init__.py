"""Uploads of readings, labels, surveys and sales. Pages, the API and the command all call `lifecycle`."""
