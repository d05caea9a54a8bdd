"""Writes what the agent sees. It changes no state, and reads no duration or future arrival."""

from yarn_env.core.agent import scales
from yarn_env.core.agent.actions import VICTIM_ROWS, action_count, first_victim_action, hold_action
from yarn_env.core.agent.columns import DecisionFeatures, NodeFeatures, VictimFeatures
from yarn_env.core.agent.scales import clip, log_scale, squash
from yarn_env.core.records.node_spares import size_weight
from yarn_env.core.records.progress import attempt_ms
from yarn_env.core.records.work_estimates import BREADTH_UNIT, task_estimate_ms
from yarn_env.core.rm.locality import locality
from yarn_env.core.state.codes import NODE_LOCAL, NONE, PLACE, RACK_LOCAL, RECLAIM
from yarn_env.core.state.rows import StageRequest
from yarn_env.core.state.sizes import WEIGHT_PER_VCORE, Size
from yarn_env.core.state.world import World
from yarn_env.jit.kernel import kernel
from yarn_env.jit.rows import Small, Table
from yarn_env.jit.tables import Block, clear, clear_rows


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


class _Memo:
    argument: float
    result: float


class Logarithms:
    """Decisions in a row are mostly of one job, so the caller keeps the last ones' logarithms."""

    typical_task: _Memo
    task_estimate: _Memo
    tasks_left: _Memo
    work_left: _Memo


@kernel
def _log_again(memo: _Memo, x: float, doublings: float) -> float:
    if x != memo.argument:
        memo.argument, memo.result = x, log_scale(x, doublings)
    return memo.result


@kernel
def _write_job(
    w: World, ask: StageRequest, size: Size, last: Logarithms, out: DecisionFeatures
) -> None:
    app, typical_ms = w.apps[ask.app], w.ledger.typical_ms
    cluster, nodes = w.config.cluster, len(w.nodes)
    out.ask_vcores = clip(size.vcores * nodes / cluster.vcores)
    out.ask_memory = clip(size.memory_mb * nodes / cluster.memory_mb)
    out.typical_task = _log_again(
        last.typical_task, typical_ms / w.config.am_heartbeat_ms, scales.TYPICAL_DOUBLINGS
    )
    if ask.stage == NONE:
        return
    out.ask_outstanding = squash(ask.outstanding, scales.TASKS_HALF)
    out.task_estimate = _log_again(
        last.task_estimate, task_estimate_ms(w, ask) / typical_ms, scales.DURATION_DOUBLINGS
    )
    out.task_finished = squash(ask.finished, scales.FINISHED_TASKS_HALF)
    out.job_tasks_left = _log_again(last.tasks_left, app.tasks_left + 1, scales.AMOUNT_DOUBLINGS)
    out.job_later_tasks = 1 - (ask.tasks - ask.finished) / app.tasks_left
    out.job_running = squash(ask.running, scales.TASKS_HALF)
    out.job_unstarted = squash(app.unstarted.length, scales.TASKS_HALF)
    work_left = app.work_left / (WEIGHT_PER_VCORE * typical_ms)
    out.job_work_left = _log_again(last.work_left, 1 + work_left, scales.AMOUNT_DOUBLINGS)
    out.job_age = squash(w.run.now_ms - app.submit_ms, scales.JOB_AGE_HALF * typical_ms)
    out.job_starved = clip((w.run.now_ms - app.last_start_ms) / max(w.config.max_hold_ms, 1))


@kernel
def _write_cluster(w: World, ask: StageRequest, out: DecisionFeatures) -> None:
    ledger, nodes = w.ledger, len(w.nodes)
    total = max(ledger.total_weight, 1)
    out.loads_known = 1
    out.cluster_spare = clip(ledger.spare_weight / total)
    out.cluster_excess = clip(ledger.excess_weight / total)
    out.cluster_guaranteed = clip(ledger.guaranteed_weight / total)
    out.guaranteed_pending = squash(w.scheduler.pending_weight, scales.DEMAND_HALF * total)
    out.masters_waiting = squash(w.scheduler.waiting_apps, scales.MASTERS_HALF * nodes)
    ahead = ledger.ahead_weight if w.decision.kind == PLACE else 0
    out.demand_ahead = squash(ahead, scales.DEMAND_HALF * total)
    out.demand_behind = squash(ledger.backlog_weight - ahead, total)
    weight = w.admitted[ask.admitted].weight
    out.room_after_ahead = squash(
        ledger.spare_weight - ahead, scales.CLUSTER_CONTAINERS_HALF * weight
    )
    margin = ledger.spare_weight - ledger.excess_weight - ahead - w.scheduler.pending_weight
    out.cluster_margin = squash(margin, scales.MARGIN_HALF * total)
    out.jobs_present = squash(w.run.apps.touched - w.run.apps.free.length, scales.JOBS_HALF * nodes)
    out.jobs_waiting = squash(ledger.waiting_jobs, scales.JOBS_HALF * nodes)
    out.waiting_breadth = squash(ledger.waiting_breadth, scales.BREADTH_HALF * BREADTH_UNIT * nodes)


@kernel
def _write_loads(w: World, size: Size, nodes: Table[NodeFeatures], first: int) -> None:
    per_mb, per_vcore = 1 / max(size.memory_mb, 1), 1 / max(size.vcores, 1)
    vmem_mb = size.vmem_mb if w.config.vmem_check else -(1 << 60)
    for at in range(w.decision.rows):
        room, node = w.spares[w.shown[at].index], nodes[first + at]
        spare = room.spare
        node.spare_vcores = room.spare_vcores_share
        node.spare_memory = room.spare_mb_share
        node.room = squash(
            min(spare.vcores * per_vcore, spare.memory_mb * per_mb), scales.FITTING_CONTAINERS_HALF
        )
        # One test of the sign bits, since a branch for each could not be predicted.
        left = (spare.memory_mb - size.memory_mb) | (spare.vcores - size.vcores)
        node.fits = left | (spare.vmem_mb - vmem_mb) >= 0
        node.guaranteed = room.guaranteed_share
        node.queue_length = room.queue_share


@kernel
def _write_nodes(w: World, ask: StageRequest, out: Outputs, row: int) -> None:
    config, rows, size = w.config, w.decision.rows, w.admitted[ask.admitted].granted
    first, first_mask = row * config.candidates, row * action_count(config.candidates)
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
    first_mask = row * action_count(w.config.candidates) + first_victim_action(w.config.candidates)
    for at in range(w.decision.rows):
        container, victim = w.containers[w.shown[at].index], out.victims[row * VICTIM_ROWS + at]
        app, held = w.apps[container.app], container.held
        out.action_mask[first_mask + at] = 1
        age_ms = attempt_ms(container, w.run.now_ms)
        estimate_ms = task_estimate_ms(w, w.asks[container.ask]) + 1
        victim.age = log_scale(
            (age_ms + w.config.am_heartbeat_ms) / typical_ms, scales.DURATION_DOUBLINGS
        )
        victim.progress = squash(age_ms, estimate_ms)
        victim.relief = min(
            held.memory_mb / deficit.memory_mb if deficit.memory_mb > held.memory_mb else 1.0,
            held.vcores / deficit.vcores if deficit.vcores > held.vcores else 1.0,
        )
        victim.extent = squash(size_weight(w.config, held), needed)
        victim.job_work_left = squash(
            app.work_left, scales.VICTIM_WORK_HALF * WEIGHT_PER_VCORE * typical_ms
        )
        victim.task_estimate = squash(estimate_ms, typical_ms)
        victim.job_running = squash(w.asks[container.ask].running, scales.VICTIM_TASKS_HALF)
        victim.job_waiting = app.wanted_weight > 0
        if not app.wanted_weight:
            # A job that has just lost or started a task ends late anyway.
            quiet_ms = w.run.now_ms - max(app.last_start_ms, app.last_loss_ms)
            victim.job_delay = squash(quiet_ms, typical_ms)
        victim.is_builtin = at == 0


@kernel
def observe(w: World, last: Logarithms, out: Outputs, row: int) -> None:
    """Write the pending decision into one row of the outputs. With none, only hold is legal."""
    decision, node_rows = w.decision, w.config.candidates
    summary = out.decision[row]
    actions = action_count(node_rows)
    hold = row * actions + hold_action(node_rows)
    clear(summary)
    clear_rows(out.action_mask, row * actions, actions)
    clear_rows(out.nodes, row * node_rows, node_rows)
    clear_rows(out.victims, row * VICTIM_ROWS, VICTIM_ROWS)
    if decision.kind == PLACE:
        ask = w.asks[w.call.ask]
        size = w.admitted[ask.admitted].granted
        _write_nodes(w, ask, out, row)
    elif decision.kind == RECLAIM:
        target = w.containers[w.reclaim.target]
        ask, size = w.asks[target.ask], target.held
        _write_victims(w, out, row)
    else:
        out.action_mask[hold] = 1
        summary.builtin_holds = 1
        return
    out.action_mask[hold] = decision.hold_legal
    summary.is_reclaim = decision.kind == RECLAIM
    summary.builtin_holds = decision.builtin == NONE
    _write_job(w, ask, size, last, summary)
    if not w.config.distributed:
        _write_cluster(w, ask, summary)
