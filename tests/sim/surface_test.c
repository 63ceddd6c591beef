/* The sampler and the typed and media-block messages, given payloads directly. */
#include "gen9/messages.h"
#include "sim/host/space.h"
#include "sim/surface/texel.h"
#include "tests/sim/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static union registers {
    uint32_t bits[16][8];
    float values[16][8];
    uint8_t bytes[16 * 32];
} payload, response;

static bool send(bool (*unit)(struct bindings *, const struct eu_message *), uint32_t descriptor,
                 unsigned sent, unsigned received)
{
    static struct bindings bindings = {.surface_heap = ARENA_ADDRESS,
                                       .dynamic_heap = ARENA_ADDRESS,
                                       .binding_table = BINDING_TABLE,
                                       .sampler_table = SAMPLER,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};
    struct space_view view;
    space_view_init(&view, rig.space);
    bindings.space = &view.base;
    bindings_begin(&bindings);
    bool done = unit(&bindings, &(struct eu_message){.descriptor = descriptor,
                                                     .channels = 0xff,
                                                     .payload = *payload.bits,
                                                     .payload_registers = sent,
                                                     .response = *response.bits,
                                                     .response_registers = received});
    space_view_finish(&view);
    return done;
}

static uint32_t sampler_descriptor(enum gen_sampler_message type)
{
    return gen_desc(GEN_DESC_SAMPLER_TYPE, type) |
           gen_desc(GEN_DESC_SAMPLER_SIMD, GEN_SAMPLER_SIMD8);
}

static uint32_t typed_descriptor(enum gen_data1_message type)
{
    return gen_desc(GEN_DESC_DATA_TYPE, type) | gen_desc(GEN_DESC_TYPED_SLOTS, GEN_TYPED_LOW_SLOTS);
}

union color {
    uint32_t bits[4];
    float values[4];
};

/* Converts one texel, in the last channel. */
static union color convert(unsigned code, bool encodes, const void *from)
{
    const struct gen9_format *format = gen9_find_format(code);
    struct quad input = {0}, output = {0};
    union color result;
    for (unsigned n = 0; n < 4; n++)
        input.parts[n].bits[CHANNELS - 1] = ((const union color *)from)->bits[n];
    if (encodes)
        color_encode(format, &input, &output);
    else
        color_decode(format, &input, 0, NULL, &output);
    for (unsigned n = 0; n < 4; n++)
        result.bits[n] = output.parts[n].bits[CHANNELS - 1];
    return result;
}

/* Around every half, and at the ties between them, against the C compiler's conversions. */
static void halves_convert_exactly(void **state)
{
    union half {
        uint16_t bits;
        _Float16 value;
    };
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        union color exact = {.values = {(union half){bits}.value}};
        union color decoded = convert(GEN9_FORMAT_R16_FLOAT, false, &(union color){{bits}});
        if (isnan(exact.values[0])) {
            assert_true(isnan(decoded.values[0]));
            assert_true(isnan(
                (float)(union half){convert(GEN9_FORMAT_R16_FLOAT, true, &exact).bits[0]}.value));
            continue;
        }
        assert_int_equal(decoded.bits[0], exact.bits[0]);
        float next = (bits & 0x7fff) < 0x7bff ? (union half){bits + 1}.value : 0x1p16f;
        float tie = (exact.values[0] + next) / 2;
        union color around = {
            .values = {exact.values[0], nextafterf(tie, 0), tie, nextafterf(tie, 2 * tie)}};
        union color stored = convert(GEN9_FORMAT_R16G16B16A16_FLOAT, true, &around);
        for (unsigned n = 0; n < 4; n++)
            assert_int_equal(stored.bits[n / 2] >> n % 2 * 16 & UINT16_MAX,
                             (union half){.value = around.values[n]}.bits);
    }
}

static void formats_convert_both_ways(void **state)
{
    static const struct {
        unsigned format;
        uint32_t stored[4];
        union color color;
    } cases[] = {
        {GEN9_FORMAT_B8G8R8A8_UNORM, {0x00ff3300}, {.values = {1, 0.2f, 0, 0}}},
        {GEN9_FORMAT_R8G8_SNORM, {0x7f81}, {.values = {-1, 1, 0, 1}}},
        {GEN9_FORMAT_R16G16_SINT, {0x7fff8000}, {.bits = {-32768, 32767, 0, 1}}},
        {GEN9_FORMAT_R16_FLOAT, {0xc100}, {.values = {-2.5f, 0, 0, 1}}},
        {GEN9_FORMAT_B5G6R5_UNORM, {0x07e0}, {.values = {0, 1, 0, 1}}},
        {GEN9_FORMAT_R10G10B10A2_UINT, {0x80300801}, {.bits = {1, 2, 3, 2}}},
        {GEN9_FORMAT_A8_UNORM, {0x33}, {.values = {0, 0, 0, 0.2f}}},
        {GEN9_FORMAT_L16_UNORM, {0x3333}, {.values = {0.2f, 0.2f, 0.2f, 1}}},
        {GEN9_FORMAT_I32_FLOAT, {0x40000000}, {.values = {2, 2, 2, 2}}},
        {GEN9_FORMAT_R32G32B32A32_UINT, {1, 2, 3, 4}, {.bits = {1, 2, 3, 4}}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        union color color = convert(cases[i].format, false, cases[i].stored);
        assert_memory_equal(&color, &cases[i].color, sizeof color);
        union color stored = convert(cases[i].format, true, &color);
        assert_memory_equal(&stored, cases[i].stored, sizeof stored);
    }
}

static void writes_saturate_and_round(void **state)
{
    const union color fractions = {.values = {-1, 2, NAN, 0.5f}}, integers = {{-300, 300, -5, 5}};
    assert_int_equal(convert(GEN9_FORMAT_R8G8B8A8_UNORM, true, &fractions).bits[0], 0x8000ff00);
    assert_int_equal(convert(GEN9_FORMAT_R8G8B8A8_SINT, true, &integers).bits[0], 0x05fb7f80);
    assert_int_equal(convert(GEN9_FORMAT_R8G8B8A8_UINT, true, &integers).bits[0], 0x05ffffff);
}

static void tiles_have_the_documented_layout(void **state)
{
    static const struct {
        enum gen9_tiling tiling;
        uint32_t x, y, offset;
    } cases[] = {
        {GEN9_TILING_LINEAR, 5, 3, 3 * 1024 + 20}, {GEN9_TILING_X, 5, 3, 3 * 512 + 20},
        {GEN9_TILING_X, 128, 8, 3 * 4096},         {GEN9_TILING_Y, 5, 3, 512 + 3 * 16 + 4},
        {GEN9_TILING_Y, 32, 32, 9 * 4096},
    };
    for (uint32_t i = 0; i < COUNT(cases); i++) {
        gen9_set(bind_image(GEN9_FORMAT_R32_UINT, 256, 64, 1024), GEN9_SURFACE_TILING,
                 cases[i].tiling);
        payload = (union registers){.bits = {{cases[i].x}, {cases[i].y}, {100 + i}}};
        assert_true(send(typed_message, typed_descriptor(GEN_DATA1_TYPED_WRITE), 6, 0));
        assert_int_equal(*at(DATA + cases[i].offset), 100 + i);
        assert_true(send(sampler_message, sampler_descriptor(GEN_SAMPLER_LOAD), 2, 4));
        assert_int_equal(response.bits[0][0], 100 + i);
    }
}

static void bind_ramp(enum gen9_filter filter, enum gen9_wrap wrap)
{
    bind_image(GEN9_FORMAT_R32_FLOAT, 4, 1, 16);
    memcpy(at(DATA), (float[]){10, 20, 30, 40}, 16);
    memcpy(at(BORDER), (float[]){-1, -2, -3, -4}, 16);
    gen9_set(at(SAMPLER), GEN9_SAMPLER_MIN_FILTER, filter);
    gen9_set(at(SAMPLER), GEN9_SAMPLER_MAG_FILTER, filter);
    gen9_set(at(SAMPLER), GEN9_SAMPLER_WRAP_X, wrap);
    gen9_set(at(SAMPLER), GEN9_SAMPLER_BORDER_COLOR, BORDER);
}

static void address_modes(void **state)
{
    static const float expected[][8] = {
        [GEN9_WRAP_REPEAT] = {40, 30, 40, 40, 10, 40, 10, 20},
        [GEN9_WRAP_MIRROR] = {40, 20, 10, 10, 10, 40, 40, 20},
        [GEN9_WRAP_CLAMP] = {10, 10, 10, 10, 10, 40, 40, 40},
        [GEN9_WRAP_BORDER] = {-1, -1, -1, 10, 10, 40, -1, -1},
        [GEN9_WRAP_MIRROR_ONCE] = {40, 20, 10, 10, 10, 40, 40, 40},
    };
    payload = (union registers){.values = {{-1.1f, -0.3f, -0.1f, -1e-6f, 0, 0.99f, 1, 2.3f}}};
    for (unsigned wrap = 0; wrap < COUNT(expected); wrap++) {
        if (wrap == GEN9_WRAP_CUBE)
            continue;
        bind_ramp(GEN9_FILTER_NEAREST, wrap);
        assert_true(send(sampler_message, sampler_descriptor(GEN_SAMPLER_SAMPLE_LZ), 1, 4));
        assert_memory_equal(response.values[0], expected[wrap], sizeof *expected);
        assert_true(response.values[1][0] == 0 && response.values[3][0] == 1);
    }
}

static void far_coordinates_keep_their_phase(void **state)
{
    bind_ramp(GEN9_FILTER_NEAREST, GEN9_WRAP_REPEAT);
    payload = (union registers){.values = {{2000000.25f, -2000000.25f, 1e30f, NAN}}};
    assert_true(send(sampler_message, sampler_descriptor(GEN_SAMPLER_SAMPLE_LZ), 1, 1));
    assert_memory_equal(response.values[0], ((float[]){20, 40, 10, 10}), 16);
}

static void linear_filter_has_eight_bits(void **state)
{
    bind_ramp(GEN9_FILTER_LINEAR, GEN9_WRAP_BORDER);
    gen9_set(at(SAMPLER), GEN9_SAMPLER_UNNORMALIZED, true);
    payload = (union registers){.values = {{0, 0.5f, 0.501f, 0.504f, 1, 1.25f, 4, 9}}};
    assert_true(send(sampler_message, sampler_descriptor(GEN_SAMPLER_SAMPLE_LZ), 1, 1));
    assert_memory_equal(response.values[0],
                        ((float[]){4.5f, 10, 10, 10 + 10 / 256.f, 15, 17.5f, 19.5f, -1}), 32);
}

static void layers_follow_the_pitch(void **state)
{
    uint32_t *surface = bind_image(GEN9_FORMAT_R32_UINT, 2, 2, 8);
    gen9_set(surface, GEN9_SURFACE_ARRAY, true);
    gen9_set(surface, GEN9_SURFACE_DEPTH_MINUS_1, 2);
    gen9_set(surface, GEN9_SURFACE_QPITCH, 1);
    for (unsigned i = 0; i < 32; i++)
        at(DATA)[i] = 100 + i;
    payload = (union registers){.bits = {{1, 0, 0, 2}, {1, 0, 0, 0}, {2, 1, 3, 0}}};
    assert_true(send(sampler_message, sampler_descriptor(GEN_SAMPLER_LOAD_LZ), 3, 1));
    assert_memory_equal(response.bits[0], ((uint32_t[]){119, 108, 0, 0}), 16);
}

static void typed_atomics_return_the_old_value(void **state)
{
    bind_image(GEN9_FORMAT_R32_UINT, 2, 1, 8);
    payload = (union registers){.bits = {{0, 1, 0, 1, 2, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}}};
    assert_true(send(typed_message,
                     gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_TYPED_ATOMIC) |
                         gen_desc(GEN_DESC_ATOMIC_OPERATION, GEN_ATOMIC_ADD),
                     2, 1));
    assert_memory_equal(response.bits[0], ((uint32_t[]){0, 0, 1, 2, 0, 0, 0, 0}), 32);
    assert_memory_equal(at(DATA), ((uint32_t[]){4, 6, 0}), 12);
}

static void media_blocks_repeat_and_clip_at_edges(void **state)
{
    const uint32_t header = gen_desc(GEN_DESC_HEADER, true);
    bind_image(GEN9_FORMAT_R32_UINT, 2, 2, 16);
    memcpy(at(DATA), (uint32_t[]){1, 2, 0, 0, 3, 4}, 24);
    payload = (union registers){.bits = {{-4, 1, 1 << 16 | 15}, {5, 6, 7, 8, 9, 9, 9, 9}}};
    assert_true(send(typed_message,
                     header | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_MEDIA_BLOCK_READ), 1, 1));
    assert_memory_equal(response.bits[0], ((uint32_t[]){3, 3, 4, 4, 3, 3, 4, 4}), 32);
    assert_true(send(typed_message,
                     header | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_MEDIA_BLOCK_WRITE), 2, 0));
    assert_memory_equal(at(DATA), ((uint32_t[]){1, 2, 0, 0, 6, 7, 0, 0, 0}), 36);
}

static unsigned short_cuts_taken;

/* Sends the message both ways, from the same memory. */
static bool compare_ways(struct bindings *bindings, const struct eu_message *given)
{
    static uint8_t before[8192], after[sizeof before];
    struct eu_message message = *given;
    bool samples = message.response_registers;
    message.sfid = samples ? GEN_SFID_SAMPLER : GEN_SFID_DATA1;
    message.channels = message.response_registers > 4 ? 0xffff : 0xff;
    message.channels &= (uint32_t[]){0xffff, 0xffff, lrand48(), 0x100}[lrand48() % 4];

    memset(&response, 0x7b, sizeof response);
    memcpy(before, at(DATA), sizeof before);
    assert_true((samples ? sampler_message : typed_message)(bindings, &message));
    union registers expected = response;
    memcpy(after, at(DATA), sizeof after);
    memcpy(at(DATA), before, sizeof before);
    memset(&response, 0x7b, sizeof response);
    if (image_short_cut(bindings, &message)) {
        assert_memory_equal(&response, &expected, sizeof response);
        assert_memory_equal(at(DATA), after, sizeof after);
        short_cuts_taken++;
    }
    return true;
}

/* In every other round, one coordinate may be outside the 13 by 7 texels. */
static void choose_coordinates(unsigned round, unsigned registers, bool floats, bool normalized)
{
    memset(&payload, 0, sizeof payload);
    for (unsigned i = 0; i < 16 * registers; i++) {
        unsigned size = i < 8 * registers ? 13 : 7, quarters = lrand48() % (4 * size);
        float place = round % 2 && i == round % 16 ? (float)quarters - 9 : (float)quarters / 4;
        if (floats)
            payload.values[i / 8][i % 8] = normalized ? place / (float)size : place;
        else
            payload.bits[i / 8][i % 8] = (int32_t)place;
    }
}

static void short_cuts_change_nothing(void **state)
{
#define CODE(name, code, ...) code,
    static const unsigned codes[] = {GEN9_FORMATS(CODE)};
    srand48(1);
    for (unsigned round = 0; round < 8 * COUNT(codes); round++) {
        const struct gen9_format *format = gen9_find_format(codes[round / 8]);
        uint32_t *surface = bind_image(format->code, 13, 7, 256);
        unsigned registers = 1 + round / 2 % 2;
        uint32_t simd16 =
            registers > 1 ? gen_desc(GEN_DESC_SAMPLER_SIMD, GEN_SAMPLER_SIMD8 ^ GEN_SAMPLER_SIMD16)
                          : 0;
        gen9_set(surface, GEN9_SURFACE_TILING, round & 4 ? GEN9_TILING_Y : GEN9_TILING_LINEAR);
        gen9_set(at(SAMPLER), GEN9_SAMPLER_UNNORMALIZED, round % 3 == 0);
        for (unsigned i = 0; i < 2048; i++)
            at(DATA)[i] = mrand48();

        choose_coordinates(round, registers, true, round % 3);
        send(compare_ways, sampler_descriptor(GEN_SAMPLER_SAMPLE_LZ) ^ simd16, 2 * registers,
             4 * registers);
        choose_coordinates(round, registers, false, false);
        send(compare_ways, sampler_descriptor(GEN_SAMPLER_LOAD) ^ simd16, 3 * registers,
             4 * registers);
        choose_coordinates(round, 1, false, false);
        for (unsigned i = 0; i < 32; i++)
            payload.values[2 + i / 8][i % 8] = (float)(3 * drand48() - 1.5);
        send(compare_ways, typed_descriptor(GEN_DATA1_TYPED_WRITE), 6, 0);
    }
    assert_true(short_cuts_taken > 8 * COUNT(codes));
}

static void what_is_not_modelled_is_an_error(void **state)
{
    uint32_t *surface = bind_image(GEN9_FORMAT_R32_UINT, 2, 2, 16);
    assert_false(send(sampler_message, sampler_descriptor(GEN_SAMPLER_GATHER4), 2, 4));
    assert_reported("not modelled");
    gen9_set(surface, GEN9_SURFACE_TILING, GEN9_TILING_Y);
    assert_false(send(sampler_message, sampler_descriptor(GEN_SAMPLER_LOAD), 2, 4));
    assert_reported("whole tiles");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(formats_convert_both_ways),
        RIG_TEST(halves_convert_exactly),
        RIG_TEST(writes_saturate_and_round),
        RIG_TEST(tiles_have_the_documented_layout),
        RIG_TEST(address_modes),
        RIG_TEST(far_coordinates_keep_their_phase),
        RIG_TEST(linear_filter_has_eight_bits),
        RIG_TEST(layers_follow_the_pitch),
        RIG_TEST(typed_atomics_return_the_old_value),
        RIG_TEST(media_blocks_repeat_and_clip_at_edges),
        RIG_TEST(short_cuts_change_nothing),
        RIG_TEST(what_is_not_modelled_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
