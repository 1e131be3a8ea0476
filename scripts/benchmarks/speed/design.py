"""What one round of `cannzoo design` costs, apart from the LLM."""

import cannzoo
from benchmarks.common import in_new_process, seconds, table
from cannzoo.design.judge import Judge
from cannzoo.design.llm import Reply
from cannzoo.design.log import Attempt, Brief
from cannzoo.design.sandbox import Limits

SYMMETRIES = {"treloar": "isotropic", "skin": "transverse"}
SCRIPT = "from cannzoo.models import CANN\n\ndef build_cann_model():\n    return CANN(symmetry={!r})\n"


def _round(name: str) -> float:
    symmetry = SYMMETRIES[name]
    brief = Brief(method="gencann", write="code", symmetry=symmetry, max_weights=1000, select="fit")
    attempt = Attempt(number=1, run=1, round=0, llm="none", reply=Reply(SCRIPT.format(symmetry)))
    judge = Judge(cannzoo.load_data(name), brief, Limits())
    return seconds(lambda: judge(attempt))


def rounds() -> str:
    rows = [[f"`{name}`", f"{in_new_process(_round, name):.1f} s"] for name in SYMMETRIES]
    return table(["Data", "One round"], rows)
