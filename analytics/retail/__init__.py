"""What a shop wants to know: trips, heatmaps, flows, sales and offers."""
