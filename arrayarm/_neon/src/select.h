/* Gathers, scatters, masks and scans. api/entry_points.h describes each. */
#pragma once
#include "api/entry_points.h"

bool aa_take(struct aa_line from, const int64_t *indices, int64_t count, size_t size, char *target);
bool aa_put(struct aa_line to, const int64_t *indices, int64_t count, size_t size,
            const char *source, bool repeated);
void aa_compress(struct aa_line from, const char *mask, int64_t count, size_t size, char *target);
void aa_expand(struct aa_line to, const char *mask, int64_t count, size_t size, const char *source,
               bool repeated);
void aa_list_true(const char *mask, int64_t length, int64_t count, int64_t *positions);

bool aa_scan(int dtype, bool multiply, const char *source, char *target, int64_t outer,
             int64_t length, int64_t inner);
