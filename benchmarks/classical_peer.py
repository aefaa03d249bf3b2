"""Times Anduryl for classical.py, which runs this file in Anduryl's own environment.

Arguments: a .dtt file and a task. Prints the seconds taken and the decision makers' scores.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import anduryl

warnings.simplefilter("ignore")
file, task, repeats = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
seconds = []
for _ in range(repeats):
    project = anduryl.Project()
    project.io.load_excalibur(file, file.with_suffix(".rls"))
    start = time.process_time()
    if task == "dm":
        project.calculate_decision_maker("global", 0.1, "DM")
    elif task == "items":
        project.calculate_item_robustness("global", 0.1, max_exclude=3, min_exclude=1)
    else:
        project.calculate_expert_robustness("global", 0.1, max_exclude=1, min_exclude=1)
    seconds.append(time.process_time() - start)

experts, results = project.experts, project.main_results
if task == "dm":
    found = {(): (experts.info_total[-1], experts.info_real[-1], experts.calibration[-1])}
else:
    found = results.item_robustness if task == "items" else results.expert_robustness
ids = project.items.ids if task == "items" else experts.ids
rows = [
    [sorted(map(ids.index, excluded)), [calibration, info_all, info_seeds]]
    for excluded, (info_all, info_seeds, calibration) in found.items()
]
print(json.dumps({"seconds": min(seconds), "rows": rows}))
