"""The nursing admin's reports."""
