"""How closely does a solver follow the model?"""
