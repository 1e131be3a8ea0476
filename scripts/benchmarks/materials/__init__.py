"""Seeded synthetic materials, written apart from the package."""
