// Each group makes one tile.

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_tiled(const __global stored_a *restrict a, const __global stored_b *restrict b,
             __global stored_c *c, const Product p) {
    __local vector storage[2 * pair_size / WIDTH];
    make_tile(a, b, c, &p, find_tile(&p, TILE_M, TILE_N, BAND), (__local value *)storage);
}
