"""The compiler from an energy layer to C and Fortran. It knows no solver.

    layer → `tracing` → energy graph → `lowering` → `expressions` and their `derivatives`
          → `routines` → `loops` → `source` → `listing`

Every operation that an energy may use is one row of `cannzoo.layers.graph_operations`.

It is not built on SymPy, whose derivatives and common subexpressions are those of scalars. A wide layer
would be unrolled into a statement for each weight, and again for each derivative. Here it stays a loop over
a table of weights, in the gradient and the Hessian too: 29,000 weights take under 2,000 statements.
"""

from cannzoo import backend  # noqa: F401 (before Keras)
