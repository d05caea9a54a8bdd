"""The simulated cluster, as kernels: a folder for each of YARN's daemons, and for the agent."""
