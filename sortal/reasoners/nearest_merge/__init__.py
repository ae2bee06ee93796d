"""Nearest-Merge (Liang & Forbus 2014)."""
