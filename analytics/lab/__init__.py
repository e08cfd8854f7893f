"""A lab or factory: where assets are, where they have been, and how workstations are used."""
