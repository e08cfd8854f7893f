"""Users' tables, however they were saved. Nothing here knows Django; importing a module loads Polars.

`files.open_tables` gives each `table.Table` in a file. `times` and `numbers` read its text columns, and
`layouts` says what the columns of readings, labels and surveys mean.
"""
