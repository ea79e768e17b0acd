"""Starting another round, after a look at the space that it would search."""

from html import escape

import streamlit as st

from dashboard import frame
from lab.experiment.parts import Dimensions
from lab.jobs.refining import ROUND_TRIALS, resume_sweep
from lab.sweeps import narrowing
from lab.sweeps.findings import Findings


def menu(
    findings: Findings,
    label: str,
    key: str,
    next_round: narrowing.NextRound,
    icon: str = "zoom_in",
) -> None:
    sweep, board, is_active = findings.sweep, findings.board, findings.summary.state.is_active
    popover = st.popover(
        label,
        icon=f":material/{icon}:",
        key=key,
        on_change="rerun",
        disabled=is_active,
        help="Let this round end first, or stop it." if is_active else None,
    )
    if not popover.open or is_active:
        return
    with popover, st.container(width=480), frame.showing_refusals():
        st.html(_comparison(board.rounds, next_round(sweep.experiment, board)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            count = st.number_input("Trials", min_value=1, value=ROUND_TRIALS, key=f"{key}-trials")
            if st.button(f"Start round {len(board.rounds) + 1}", key=f"{key}-go", type="primary"):
                resume_sweep(sweep, count, next_round)
                for name in [
                    key,
                    *(x for x in st.session_state if f"selection-{sweep.id}-" in str(x)),
                ]:
                    del st.session_state[name]
                st.rerun()


def _comparison(rounds: list[Dimensions], proposed: Dimensions) -> str:
    before, after = narrowing.in_words(rounds[-1]), narrowing.in_words(proposed)
    rows = "".join(
        "<tr><th>{}</th><td>{}</td><td>{}</td></tr>".format(
            *map(escape, (name, before[name], words))
        )
        for name, words in after.items()
    )
    head = f"<tr><td></td><td>round {len(rounds)}</td><td>round {len(rounds) + 1}</td></tr>"
    return f'<table class="ll-diff"><thead>{head}</thead><tbody>{rows}</tbody></table>'


def narrow_menu(findings: Findings) -> None:
    if findings.board.can_narrow:
        menu(findings, "Narrow", "narrow", narrowing.round_the_best)


def edge_warning(findings: Findings) -> None:
    if findings.edges:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            warning = escape(narrowing.warning(findings.edges))
            st.html(f'<p class="ll-verdict" data-verdict="edge">{warning}</p>')
            menu(findings, "Widen", "widen", narrowing.past_the_edges, "zoom_out")
