//! kvraft wired into the simulator.
