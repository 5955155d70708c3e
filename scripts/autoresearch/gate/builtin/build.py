"""The build gate."""

from __future__ import annotations

from autoresearch.gate.builtin.context import Context, first_error, last_lines, require_tool


def build(context: Context) -> float | None:
    if not context.config.build_cmd:
        return None
    ran = context.tree.run(context.config.build_cmd)
    if context.at_baseline:
        require_tool(ran, "build_cmd")
    if not ran.ok:
        context.warn(f"the build fails at the baseline ({first_error(ran)}); mending it counts as a gain")
        context.note("The build fails:", last_lines(ran))
        return 0.0
    return 1.0
