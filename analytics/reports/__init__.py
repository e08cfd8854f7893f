"""The frame that every report shares: its period, filters, tables, page, API and exports."""
