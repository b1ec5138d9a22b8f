// A stage is a tile of a and then one of b in local memory. Each is copied as one batch.

#define STAGE_BYTES (tile_bytes_a + tile_bytes_b)

typedef struct {
    Stream_a a;
    Stream_b b;
} Streams;

INLINE void open_streams(Streams *streams, const __global stored_a *a, const __global stored_b *b,
                         const Product *p, const Tile tile) {
    a += tile.at.a + tile.row * p->a.row + tile.first * p->a.column;
    b += tile.at.b + tile.column * p->b.column + tile.first * p->b.row;
    open_a(&streams->a, a, p->m - tile.row, tile.depth, p->a.row, p->a.column);
    open_b(&streams->b, b, p->n - tile.column, tile.depth, p->b.column, p->b.row);
}

// Past the end of the operands this clears the stage, which is cheaper than a test.
INLINE void copy_stage(Streams *streams, __local uchar *stage) {
    copy_a(&streams->a, stage);
    copy_b(&streams->b, stage + tile_bytes_a);
    close_copies();
}

INLINE uint next_stage(uint offset) {
    return offset == (STAGES - 1) * STAGE_BYTES ? 0 : offset + STAGE_BYTES;
}
