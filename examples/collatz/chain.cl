// One thread for each start: how many steps it takes to reach 1.
KERNEL(256) chain(GLOBAL uint* lengths, ulong first) {
    const uint i = group_x() * 256 + thread_index();
    uint length = 0;
    for (ulong n = first + i; n != 1; ++length) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    lengths[i] = length;
}
