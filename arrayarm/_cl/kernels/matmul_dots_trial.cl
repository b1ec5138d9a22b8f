// Each work-item has three words, and adds the dot product of the first two to the third.
__kernel void matmul_dots_trial(__global uint *words) {
    words += 3 * get_global_id(0);
    words[2] = dot_add(words[0], words[1], words[2]);
}
