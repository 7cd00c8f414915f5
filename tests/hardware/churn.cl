// Stirs a state for a while, or goes wrong on request: 1 writes far outside its memory, and 2 never ends.
KERNEL(256) churn(GLOBAL volatile uint* state, uint rounds, uint fault) {
    const uint at = group_x() * 256 + thread_index();
    uint value = state[at];
    for (uint round = 0; round < rounds; ++round) value = (value ^ (value >> 15)) * 2654435761u + at;
    if (fault == 1) state[(ulong)1 << 42] = value;
    while (fault == 2) state[at] = value;
    state[at] = value;
}
