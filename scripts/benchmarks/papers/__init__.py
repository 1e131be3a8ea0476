"""How do the results compare with the two papers'?"""
