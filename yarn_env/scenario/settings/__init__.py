"""Hadoop's properties: reading its files, and the settings and queues that they describe."""

from yarn_env.scenario.settings.model import Settings, load_hadoop_conf

__all__ = ["Settings", "load_hadoop_conf"]
