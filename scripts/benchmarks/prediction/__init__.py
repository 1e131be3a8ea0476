"""How well does the default predict what it has not seen?"""
