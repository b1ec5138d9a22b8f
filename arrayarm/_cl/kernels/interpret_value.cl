// Values of T in the interpreter's registers. Included once for each dtype that it computes in.

INLINE T FN(unpack)(Value value)
{
    ulong words[2] = {value.x, value.y};
    return FN(from_words)(words);
}

INLINE Value FN(pack)(T x)
{
    union {
        ulong words[2];
        T value;
    } bytes = {{0, 0}};
    bytes.value = x;
    return (Value)(bytes.words[0], bytes.words[1]);
}
