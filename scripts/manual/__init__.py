"""The pages and pictures that build_docs.py writes."""
