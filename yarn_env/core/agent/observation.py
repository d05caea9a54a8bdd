"""Writes what the agent sees. Nothing here reads a task's duration or a future arrival."""

import math

from yarn_env.core.agent.columns import DecisionFeatures, NodeFeatures, VictimFeatures
from yarn_env.core.agent.decisions import list_nodes, list_victims
from yarn_env.core.records.work_estimates import BREADTH_UNIT, task_estimate_ms
from yarn_env.core.rm.asks import locality
from yarn_env.core.rm.ledger import size_weight
from yarn_env.core.state.codes import NODE_LOCAL, NONE, PLACE, RACK_LOCAL, RECLAIM, VICTIM_ROWS
from yarn_env.core.state.rows import Memo, StageRequest
from yarn_env.core.state.sizes import WEIGHT_PER_VCORE, Size
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel
from yarn_env.jit.tables import Block, Small, Table, clear, clear_rows


class Outputs(Block):
    """What steps return, by step or by environment."""

    decision: Table[DecisionFeatures]
    nodes: Table[NodeFeatures]
    victims: Table[VictimFeatures]
    action_mask: Table[Small]
    reward: Table[float]
    elapsed_s: Table[float]
    action: Table[int]
    terminated: Table[bool]
    truncated: Table[bool]


open_outputs = Outputs.opener()


@kernel
def _clip(x: float) -> float:
    return min(max(x, -1.0), 1.0)


@kernel
def _squash(x: float, half: float) -> float:
    """Map all numbers into (-1, 1), with `half` at 0.5."""
    return x / (abs(x) + half)


@kernel
def _log(x: float, doublings: float) -> float:
    return _clip(math.log2(x) / doublings)


@kernel
def _log_again(memo: Memo, x: float, doublings: float) -> float:
    """Decisions in a row are mostly of one job, so they take the same logarithms."""
    if x != memo.argument:
        memo.argument, memo.result = x, _log(x, doublings)
    return memo.result


@kernel
def _write_job(w: World, ask: StageRequest, size: Size, out: DecisionFeatures) -> None:
    app, typical_ms, memos = w.apps[ask.app], w.ledger.typical_ms, w.memos
    cluster, nodes = w.config.cluster, len(w.nodes)
    out.ask_vcores = _clip(size.vcores * nodes / cluster.vcores)
    out.ask_memory = _clip(size.memory_mb * nodes / cluster.memory_mb)
    out.typical_task = _log_again(memos[0], typical_ms / w.config.am_heartbeat_ms, 16)
    if ask.stage == NONE:
        return
    out.ask_outstanding = _squash(ask.outstanding, 16)
    out.task_estimate = _log_again(memos[1], task_estimate_ms(w, ask) / typical_ms, 8)
    out.task_finished = _squash(ask.finished, 1)
    out.job_tasks_left = _log_again(memos[2], app.tasks_left + 1, 16)
    out.job_later_tasks = 1 - (ask.tasks - ask.finished) / app.tasks_left
    out.job_running = _squash(ask.running, 16)
    out.job_unstarted = _squash(app.unstarted.length, 16)
    work_left = app.work_left / (WEIGHT_PER_VCORE * typical_ms)
    out.job_work_left = _log_again(memos[3], 1 + work_left, 16)
    out.job_age = _squash(w.run.now_ms - app.submit_ms, 8 * typical_ms)
    out.job_starved = _clip((w.run.now_ms - app.last_start_ms) / max(w.config.max_hold_ms, 1))


@kernel
def _write_cluster(w: World, ask: StageRequest, out: DecisionFeatures) -> None:
    ledger = w.ledger
    total = max(ledger.total_weight, 1)
    out.loads_known = 1
    out.cluster_spare = _clip(ledger.spare_weight / total)
    out.cluster_excess = _clip(ledger.excess_weight / total)
    out.cluster_guaranteed = _clip(ledger.guaranteed_weight / total)
    out.guaranteed_pending = _squash(w.scheduler.pending_weight, total / 4)
    out.masters_waiting = _squash(w.scheduler.waiting_apps, len(w.nodes))
    ahead = ledger.ahead_weight if w.decision.kind == PLACE else 0
    out.demand_ahead = _squash(ahead, total / 4)
    out.demand_behind = _squash(ledger.backlog_weight - ahead, total)
    weight = w.admitted[ask.admitted].weight
    out.room_after_ahead = _squash(ledger.spare_weight - ahead, 8 * weight)
    margin = ledger.spare_weight - ledger.excess_weight - ahead - w.scheduler.pending_weight
    out.cluster_margin = _squash(margin, total / 16)
    out.jobs_present = _squash(w.run.apps.touched - w.run.apps.free.length, 2 * len(w.nodes))
    out.jobs_waiting = _squash(ledger.waiting_jobs, 2 * len(w.nodes))
    out.waiting_breadth = _squash(ledger.waiting_breadth, 8 * BREADTH_UNIT * len(w.nodes))


@kernel
def _write_loads(w: World, size: Size, nodes: Table[NodeFeatures], first: int) -> None:
    per_mb, per_vcore = 1 / max(size.memory_mb, 1), 1 / max(size.vcores, 1)
    vmem_mb = size.vmem_mb if w.config.vmem_check else -(1 << 60)
    for at in range(w.decision.rows):
        room, node = w.spares[w.shown[at].index], nodes[first + at]
        spare = room.spare
        node.spare_vcores = room.spare_vcores_share
        node.spare_memory = room.spare_mb_share
        node.room = _squash(min(spare.vcores * per_vcore, spare.memory_mb * per_mb), 4)
        # One test of the sign bits, since a branch for each could not be predicted.
        left = (spare.memory_mb - size.memory_mb) | (spare.vcores - size.vcores)
        node.fits = left | (spare.vmem_mb - vmem_mb) >= 0
        node.guaranteed = room.guaranteed_share
        node.queue_length = room.queue_share


@kernel
def _write_nodes(w: World, ask: StageRequest, out: Outputs, row: int) -> None:
    config, rows, size = w.config, w.decision.rows, w.admitted[ask.admitted].granted
    first, first_mask = row * config.candidates, row * (config.candidates + 1 + VICTIM_ROWS)
    for at in range(rows):
        out.action_mask[first_mask + at] = w.shown[at].legal
    if w.decision.builtin != NONE:
        out.nodes[first + w.decision.builtin_action].is_builtin = 1
    if not config.distributed:
        _write_loads(w, size, out.nodes, first)
    if size.memory_mb > w.ledger.smallest_mb or size.vcores > w.ledger.smallest_vcores:
        for at in range(rows):
            room = w.spares[w.shown[at].index]
            too_small = size.memory_mb > room.total_mb or size.vcores > room.total_vcores
            out.nodes[first + at].too_small = too_small
    if ask.has_hosts:
        group = w.containers[w.decision.container].group
        for at in range(rows):
            nearness = locality(w, group, w.shown[at].index)
            out.nodes[first + at].locality = (nearness == NODE_LOCAL) + (nearness == RACK_LOCAL) / 2


@kernel
def _write_victims(w: World, out: Outputs, row: int) -> None:
    deficit, typical_ms = w.reclaim.deficit, w.ledger.typical_ms
    needed = max(size_weight(w.config, deficit), 1)
    first_mask = row * (w.config.candidates + 1 + VICTIM_ROWS) + w.config.candidates + 1
    for at in range(w.decision.rows):
        container, victim = w.containers[w.shown[at].index], out.victims[row * VICTIM_ROWS + at]
        app, held = w.apps[container.app], container.held
        out.action_mask[first_mask + at] = 1
        age_ms = container.ran_ms + (w.run.now_ms - container.started_ms) * container.working
        estimate_ms = task_estimate_ms(w, w.asks[container.ask]) + 1
        victim.age = _log((age_ms + w.config.am_heartbeat_ms) / typical_ms, 8)
        victim.progress = _squash(age_ms, estimate_ms)
        victim.relief = min(
            held.memory_mb / deficit.memory_mb if deficit.memory_mb > held.memory_mb else 1.0,
            held.vcores / deficit.vcores if deficit.vcores > held.vcores else 1.0,
        )
        victim.extent = _squash(size_weight(w.config, held), needed)
        victim.job_work_left = _squash(app.work_left, 32 * WEIGHT_PER_VCORE * typical_ms)
        victim.task_estimate = _squash(estimate_ms, typical_ms)
        victim.job_running = _squash(w.asks[container.ask].running, 4)
        victim.job_waiting = app.wanted_weight > 0
        if not app.wanted_weight:
            # A job that has just lost or started a task ends late anyway.
            quiet_ms = w.run.now_ms - max(app.last_start_ms, app.last_loss_ms)
            victim.job_delay = _squash(quiet_ms, typical_ms)
        victim.is_builtin = at == 0


@kernel
def observe(w: World, out: Outputs, row: int) -> None:
    """Write the pending decision into one row of the outputs. With none, only hold is legal."""
    decision, hold_action = w.decision, w.config.candidates
    summary = out.decision[row]
    actions = hold_action + 1 + VICTIM_ROWS
    clear(summary)
    clear_rows(out.action_mask, row * actions, actions)
    clear_rows(out.nodes, row * hold_action, hold_action)
    clear_rows(out.victims, row * VICTIM_ROWS, VICTIM_ROWS)
    if decision.kind == PLACE:
        ask = w.asks[w.call.ask]
        size = w.admitted[ask.admitted].granted
        list_nodes(w, hold_action)
        _write_nodes(w, ask, out, row)
    elif decision.kind == RECLAIM:
        target = w.containers[w.reclaim.target]
        ask, size = w.asks[target.ask], target.held
        list_victims(w)
        _write_victims(w, out, row)
    else:
        decision.builtin_action = hold_action
        out.action_mask[row * actions + hold_action] = 1
        summary.builtin_holds = 1
        return
    out.action_mask[row * actions + hold_action] = decision.hold_legal
    summary.is_reclaim = decision.kind == RECLAIM
    summary.builtin_holds = decision.builtin == NONE
    _write_job(w, ask, size, summary)
    if not w.config.distributed:
        _write_cluster(w, ask, summary)
