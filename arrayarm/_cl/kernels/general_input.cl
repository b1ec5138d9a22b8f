// In place of a generated expression, for small reductions: one input of any dtype, cast to T.

#define VALUE T
#define PACK 1

typedef struct {
    long offsets[OPERANDS];
    long dtype, as_bool;
} Call;

typedef struct {
    __global const void *source;
    long offset;
    int dtype, as_bool;
} Inputs;

typedef struct {
    T value;
} Elements;

#define INPUT_PARAMETERS , __global const void *source
#define INPUTS {source, call.offsets[1], call.dtype, call.as_bool}

INLINE T load_value(const Inputs *inputs, Place place)
{
#if IS_INTEGER
    if (inputs->as_bool)
        return load_bool(inputs->source, inputs->dtype, inputs->offset + place.at[1]);
#endif
    return FN(load)(inputs->source, inputs->dtype, inputs->offset + place.at[1]);
}

INLINE void load_pack(const Inputs *inputs, Place place, Elements *pack)
{
    pack[0].value = load_value(inputs, place);
}

INLINE VALUE compute(const Inputs *inputs, Elements elements) { return elements.value; }
INLINE void store_pack(__global VALUE *target, const VALUE *values) { *target = values[0]; }
