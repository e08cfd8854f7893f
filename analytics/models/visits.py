"""Visits, and corrections of them."""
