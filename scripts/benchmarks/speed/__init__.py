"""How long does it take? These parts run one at a time."""
