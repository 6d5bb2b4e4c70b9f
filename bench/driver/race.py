"""Run one row's sides in turn, and judge the outcome."""

import json
import shutil
import sys
from dataclasses import dataclass, field
from statistics import median

from driver import markdown
from driver.process import Cost, Failed, measure, note, output_of
from driver.rows import Place, Row, Side

COLUMNS = (
    "Work",
    "forewarn",
    "Fastest peer",
    "Its time",
    "Ratio (range)",
    "Target",
    "Met",
    "Peak MB, forewarn / peer",
    "Results, forewarn against peer",
)


@dataclass
class Race:
    ours: list[Cost] = field(default_factory=list)
    theirs: list[Cost] = field(default_factory=list)
    peer: str = ""
    agrees: bool = True
    evidence: str = ""
    crashed: list[str] = field(default_factory=list)


def run(row: Row, at: Place, repeats: int) -> Race:
    """All peers run in the first round, and the fastest in the rest. The sides take turns."""
    results = at.work / "results"

    def once(name: str, side: Side) -> Cost:
        out = results / name
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        measure(["sync"], out)  # so that no side pays for writing the other's files
        cost = side(at, out)
        note(f"{row.name}: {name} {markdown.seconds(cost.seconds)}")
        return cost

    def finishers(peers: dict[str, Side]) -> dict[str, Cost]:
        """LightGBM's quantised gradients crash on some settings, which leaves the other peers."""
        costs = {}
        for name, side in peers.items():
            try:
                costs[name] = once(name, side)
            except Failed as failure:
                note(str(failure))
                race.crashed.append(name)
        if not costs:
            raise Failed(f"{row.name}: no peer finished")
        return costs

    def compare(peer: str) -> str:
        folders = (at.work, results / "forewarn", results / peer)
        verdict = output_of([sys.executable, "-m", "peers.agree", row.name, *folders])
        agrees, evidence = json.loads(verdict)
        race.agrees &= agrees
        return str(evidence)

    race, peers = Race(), row.peers
    seconds: dict[str, float] = {}
    for _ in range(repeats):
        race.ours.append(once("forewarn", row.forewarn))
        if peers:
            costs = finishers(peers)
            seconds = seconds or {name: cost.seconds for name, cost in costs.items()}
            race.peer = min(seconds, key=seconds.__getitem__)
            race.theirs.append(costs[race.peer])
            peers = {race.peer: peers[race.peer]}
    if peers:
        race.evidence = compare(race.peer)
    if "quantised" in race.peer:
        # Its model may be poorer, which would make it too easy to match.
        exact = min(
            (name for name in seconds if "quantised" not in name),
            key=seconds.__getitem__,
        )
        race.evidence += (
            f"; {exact}, {markdown.seconds(seconds[exact])}: {compare(exact)}"
        )
    shutil.rmtree(results)
    return race


def cells(row: Row, race: Race) -> list[str]:
    def time(costs: list[Cost]) -> str:
        return markdown.seconds(median(cost.seconds for cost in costs))

    def peak(costs: list[Cost]) -> float:
        return max(cost.megabytes for cost in costs)

    if race.theirs:
        ratios = [
            b.seconds / a.seconds for a, b in zip(race.ours, race.theirs, strict=True)
        ]
        lighter = peak(race.ours) < peak(race.theirs)
        met = median(ratios) >= row.target and (lighter or not row.less_memory)
        against = [
            race.peer,
            time(race.theirs),
            f"{median(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f})",
            f"{row.target:g}×" + (", less memory" if row.less_memory else ""),
        ]
    else:
        met = median(cost.seconds for cost in race.ours) <= row.target
        against = ["", "", "", f"{row.target:g} s"]
    return [
        row.work,
        time(race.ours),
        *against,
        "yes" if met and race.agrees else "**no**",
        " / ".join(
            f"{peak(costs):,.0f}" for costs in (race.ours, race.theirs) if costs
        ),
        race.evidence if race.agrees else f"**disagree**: {race.evidence}",
    ]
