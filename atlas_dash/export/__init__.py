"""Estimates as files for spreadsheets and GIS."""
