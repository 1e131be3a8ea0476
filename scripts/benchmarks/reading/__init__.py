"""How often do cleaning and the checks go wrong?"""
