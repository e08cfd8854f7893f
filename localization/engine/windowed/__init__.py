"""What the papers' methods share: each answers from a window of one subject's signals."""
