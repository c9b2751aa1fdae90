package io.gatun.core.affinity;

/** The parts that a machine is made of. */
public enum Level {
    SOCKET,
    NUMA_NODE,
    /** The cores that share one third-level cache. */
    L3_GROUP,
    CORE,
    HARDWARE_THREAD
}
