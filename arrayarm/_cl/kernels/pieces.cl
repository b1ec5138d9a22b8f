// Follows prelude.cl on a device whose launches are cut into pieces; see watchdog.py.

// A piece starts at a global offset, which get_global_id includes and get_group_id does not.
INLINE size_t group_in_whole_launch(void)
{
    return get_group_id(0) + get_global_offset(0) / get_local_size(0);
}

// Groups start more or less in order, so a piece that is killed seldom gets this far in its last.
INLINE void count_launch(global uint *finished_launches)
{
    if (get_global_id(0) - get_global_offset(0) == get_global_size(0) - get_local_size(0))
        *finished_launches += 1;
}

#undef get_group_id
#define get_group_id(dimension) group_in_whole_launch()
