"""One step of one environment of a batch: take the action, run on, pay and observe."""

from yarn_env.core.agent.decisions import choice_of
from yarn_env.core.agent.observation import Outputs, observe
from yarn_env.core.engine.loop import advance, start
from yarn_env.core.records.objective import pay
from yarn_env.core.state.codes import DECIDE, NO_DECISION, NONE, TERMINATED, TRUNCATED
from yarn_env.core.state.world import World, open_world
from yarn_env.jit.atomics import Counter
from yarn_env.jit.kernel import kernel
from yarn_env.jit.tables import Block, Table

# Commands other than an action.
RUN_ON = -1  # to the next choice; at one already, stay there
GO_ON = -2  # the same, to finish a step that came back early
LOOK = -3  # observe again, and change nothing


class Part:
    """The environments that one thread steps, unless another has time for some."""

    claimed: Counter  # in the step under way
    first: int
    count: int
    backwards: bool
    helped: bool  # its own thread was there


class Progress:
    stepped: Counter
    stopped: Counter  # ended, or need Python


class Batch(Block):
    """The environments of one simulator."""

    worlds: Table[int]  # their handles
    actions: Table[int]
    builtin_until_ms: Table[int]
    status: Table[int]
    builtin: Table[int]
    parts: Table[Part]
    outputs: Table[int]  # one handle, of those of the step under way
    progress: Progress


open_batch = Batch.opener()


@kernel
def _decide(w: World, action: int) -> int:
    """Record the agent's action, and return the one that will be carried out."""
    decision = w.decision
    if decision.kind == NO_DECISION:
        return w.config.candidates
    decision.choice, legal = choice_of(w, action)
    decision.made = True
    w.tally.decisions += 1
    if legal:
        return action
    w.tally.invalid_actions += 1
    decision.choice = decision.builtin
    return decision.builtin_action


@kernel
def play_one(batch: Batch, e: int, command: int, out: Outputs, row: int) -> None:
    w = open_world(batch.worlds[e])
    out.reward[row] = out.elapsed_s[row] = 0.0
    if command != GO_ON:
        out.action[row] = NONE
    if command != LOOK:
        if not w.run.started:
            start(w)  # its action was meant for the episode before
        elif command >= 0 and batch.status[e] <= TRUNCATED:  # else it was interrupted midway
            out.action[row] = _decide(w, command)
        batch.status[e] = advance(w, batch.builtin_until_ms[e])
        if batch.status[e] > TRUNCATED:
            return
        if w.run.reset:
            out.reward[row], out.elapsed_s[row] = pay(w)
        else:
            # A reset pays nothing and ends nothing: the first step does.
            w.run.reset = True
            batch.status[e] = DECIDE
    out.terminated[row] = batch.status[e] == TERMINATED
    out.truncated[row] = batch.status[e] == TRUNCATED
    observe(w, out, row)
    batch.builtin[e] = w.decision.builtin_action
