"""The reward that PPO learns from.

A job ends long after its tasks are placed, and by then arrivals have added noise a hundred times
the worth of one placement. So the reward also pays, at once, for shrinking what waits, and charges
for choices whose harm comes late. The environment's own reward picks the checkpoint to keep.
"""

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from yarn_agents.policies.compiled import Array, Observations, as_rows
from yarn_agents.sb3_env import YarnVecEnv
from yarn_env.core.agent import scales
from yarn_env.core.agent.actions import first_victim_action, hold_action
from yarn_env.core.agent.scales import unlog, unsquash

# Rewards are in jobs times typical task durations. A job that waits for n vcores' worth of tasks
# to start is a debt of 1 + BREADTH_PRICE * sqrt(n).
BREADTH_PRICE = 0.3
LOSS_PRICE = 0.5  # for each typical task duration that a victim had run
QUEUE_PRICE = 0.1  # for a container sent to a full node: most of the harm lies past the horizon
# For holding a job that has nothing about to start, times the square of `job_starved`. Once that
# reaches 1, hold is masked and the job floods the queues.
STARVING_PRICE = 1.0
# For a container on a node with its data. A charge for the other nodes would teach holding instead.
LOCALITY_PAY = 0.1


def _debt_per_node(observations: Observations) -> Array:
    decisions = as_rows(observations)[0]
    breadth = unsquash(decisions["waiting_breadth"], scales.BREADTH_HALF)
    return unsquash(decisions["jobs_waiting"], scales.JOBS_HALF) + BREADTH_PRICE * breadth


def _charges(observations: Observations, actions: Array) -> Array:
    decisions, nodes, victims, _ = as_rows(observations)
    hold, each = hold_action(nodes.shape[1]), np.arange(len(actions))
    chosen = each, np.minimum(actions, hold - 1)
    full = (nodes["fits"][chosen] == 0) * decisions["loads_known"]
    placing = QUEUE_PRICE * full - LOCALITY_PAY * nodes["locality"][chosen]
    starving = (decisions["job_unstarted"] == 0) * decisions["job_starved"] ** 2
    victim = np.maximum(actions - first_victim_action(nodes.shape[1]), 0)
    ran = unlog(victims["age"][each, victim], scales.DURATION_DOUBLINGS)
    placing = np.where(actions == hold, STARVING_PRICE * starving, placing)
    return np.where(actions > hold, LOSS_PRICE * ran, placing)


class ShapedEnv(VecEnvWrapper):
    """Gives rewards for each node, and each step's length in typical tasks as `durations`."""

    venv: YarnVecEnv

    def __init__(self, venv: YarnVecEnv) -> None:
        super().__init__(venv)
        self._jobs, self._nodes = np.ones((2, self.num_envs))
        # A mixture's other scenarios may call at another interval, which only scales their horizon.
        self._heartbeat_s = venv.native.scenarios[0].settings.am_heartbeat_ms / 1000
        self.durations = np.zeros(self.num_envs)

    def _note_episode(self, e: int) -> None:
        metrics = self.venv.native.metrics(e)
        self._jobs[e] = metrics["jobs"] - metrics["rejected_jobs"]
        self._nodes[e] = len(self.venv.native.state(e)["nodes"])

    def reset(self) -> Observations:
        self._seen = self.venv.reset()
        self._debt = _debt_per_node(self._seen)
        for e in range(self.num_envs):
            self._note_episode(e)
        return self._seen

    def step_async(self, actions: Array) -> None:
        self._charge = _charges(self._seen, actions)
        super().step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        task_s = self._heartbeat_s * unlog(
            as_rows(self._seen)[0]["typical_task"], scales.TYPICAL_DOUBLINGS
        )
        observations, rewards, dones, infos = self.venv.step_wait()
        assert isinstance(observations, dict)
        self.durations = np.array([info["elapsed_s"] for info in infos]) / task_s
        debt = _debt_per_node(observations)
        shaped = (rewards * self._jobs / task_s - self._charge) / self._nodes
        shaped += self._debt - debt * ~dones
        self._seen, self._debt = observations, debt
        for e in np.flatnonzero(dones).tolist():
            # No cost counts after the deadline, so there is nothing to bootstrap.
            infos[e]["TimeLimit.truncated"] = False
            self._note_episode(e)
        return observations, shaped.astype(np.float32), dones, infos
