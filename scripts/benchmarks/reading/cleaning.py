"""How often cleaning harms a sound record or misses a fault.

The invented records are those of the tests of cleaning, with seeds that no test uses.
"""

import sys
from collections import Counter, defaultdict

from benchmarks.common import ROOT, percent, table

sys.path.insert(0, str(ROOT))

from tests.data.cleaning import lab_curves, lab_histories

FIRST_SEED = 3_000_000
CURVES, HISTORIES = 500, 300
FAULTS = {
    "spike": "Spike of 0.5 to 3 times the peak",
    "break": "Break",
    "tear": "Tear that costs 20 to 50 % of the load",
    "hold": "Hold that relaxes by 15 to 50 %",
    "offset": "Stress at rest of 5 to 30 % of the peak",
    "slack": "Slack of 5 to 25 % of the travel, in rubber or gel",
    "stuck": "Strain that sticks after 50 to 80 % of the rows",
    "clip": "Load that clips after 50 to 80 % of the rows",
    "overload": "Last row 100 to 1,000 times too high",
}
FAULTS_OF_HISTORIES = {
    None: "None",
    "spike": "Spike",
    "break": "Break",
    "slack": "Slack in unloading",
    "offset": "Stress at rest",
}
QUALITIES = ("Long, quiet", "Long, noisy", "Short, quiet", "Short, noisy")


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def quality(record: lab_curves.Sample) -> str:
    return f"{'Short' if len(record.strain) < 30 else 'Long'}, {'quiet' if record.noise <= 0.01 else 'noisy'}"


def sound_curves() -> str:
    groups = {
        "Rubbers, tissues and gels": (lab_curves.sample(seed) for seed in seeds(4 * CURVES)),
        "Tissues with a long toe": (
            lab_curves.sample(seed, material=toe) for toe in lab_curves.TOES for seed in seeds(CURVES)
        ),
    }
    rows = []
    for label, records in groups.items():
        outcomes, quiet_changed, questions = Counter(), 0, 0
        for record in records:
            outcomes[found := lab_curves.outcome(record)] += 1
            if found == "asked":
                continue
            if found != "right" and quality(record).endswith("quiet"):
                quiet_changed += 1
            _, asked_about_slack = lab_curves.answered(record)
            if asked_about_slack:
                questions += 1
        changed = outcomes["harmed"] + outcomes["missed"]
        rows.append([label, f"{outcomes.total():,}", changed, quiet_changed, questions, outcomes["asked"]])
    return table(["No fault", "Curves", "Changed", "Of those, quiet", "Asked about slack", "Refused"], rows)


def faulty_curves() -> str:
    rows = []
    for fault, label in FAULTS.items():
        outcomes = defaultdict(Counter)
        for seed in seeds(CURVES):
            record = lab_curves.sample(seed, fault)
            outcomes[quality(record)][lab_curves.outcome(record)] += 1
        shares = [percent(outcomes[one]["right"] / outcomes[one].total()) for one in QUALITIES]
        total = sum(outcomes.values(), Counter())
        rows.append([label, *shares, total["harmed"], total["asked"]])
    return table([f"Fault, in {CURVES} curves", *QUALITIES, "Curves harmed", "Refused"], rows)


def histories() -> str:
    rows = []
    for fault, label in FAULTS_OF_HISTORIES.items():
        found = Counter(lab_histories.outcome(lab_histories.sample(seed, fault)) for seed in seeds(HISTORIES))
        rows.append([label, found["right"], found["missed"], found["harmed"], found["asked"]])
    return table([f"Fault, in {HISTORIES} records", "Right", "Fault remained", "Harmed", "Refused"], rows)
