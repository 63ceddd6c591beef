/* Sub-group and work-group functions at every SIMD width, mostly with a partial last sub-group. */
#include "tests/builtins/checks.h"

static void work_group_collectives(void **state)
{
    CHECKS(131, *state, {
        CHECK(work_group_reduce_add(i) == 131 * 65);
        CHECK(work_group_scan_inclusive_add((long)i << 32) == (long)(i * (i + 1) / 2) << 32);
        CHECK(work_group_scan_exclusive_min(-(float)i) == (i ? 1 - i : INFINITY));
        CHECK(work_group_reduce_max((uint)(i - 5)) == UINT_MAX);
        CHECK(work_group_broadcast(i * 0.5, 77) == 38.5);
        CHECK(work_group_any(i == 130) && !work_group_all(i != 64));
    });
}

static void sub_group_collectives(void **state)
{
    CHECKS(45, *state, {
        int lane = i % WIDTH, first = i - lane, size = min(WIDTH, 45 - first);
        CHECK(get_sub_group_local_id() == lane && get_sub_group_id() == i / WIDTH);
        CHECK(get_sub_group_size() == size && get_num_sub_groups() == 44 / WIDTH + 1);
        CHECK(sub_group_reduce_add(lane) == size * (size - 1) / 2);
        CHECK(sub_group_scan_exclusive_max((uchar)(200 + lane)) == (lane ? 199 + lane : 0));
        CHECK(sub_group_scan_exclusive_add(0.5f) == lane * 0.5f);
        CHECK(sub_group_scan_exclusive_add(-1L << 33) == -((long)lane << 33));
        CHECK(sub_group_scan_inclusive_min(-0.25 * i) == -0.25 * i);
        CHECK(sub_group_reduce_max((ulong)lane << 59) == (ulong)(size - 1) << 59);
        CHECK(sub_group_reduce_min((long)((ulong)lane << 63)) == LONG_MIN);
        CHECK(sub_group_broadcast((long2)(i, -i), 2) == (long2)(first + 2, -first - 2));
        CHECK(sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == size / 2);
        CHECK(sub_group_ballot_bit_count(UINT_MAX) == WIDTH);
        CHECK(get_sub_group_ge_mask().x == (uint)((1L << size) - (1L << lane)));
        if (lane % 3 == 1) {
            CHECK(sub_group_elect() == (lane == 1));
            CHECK(sub_group_broadcast_first(i) == first + 1);
            CHECK(sub_group_non_uniform_scan_inclusive_mul(2.0f) == 2 << lane / 3);
            CHECK(sub_group_non_uniform_scan_exclusive_logical_and(lane - 4) == (lane <= 4));
            CHECK(sub_group_non_uniform_all_equal(lane % 3) != 0);
        }
    });
}

static void shuffles_and_blocks(void **state)
{
    CHECKS(64, *state, {
        int lane = i % WIDTH, first = i - lane;
        CHECK(sub_group_shuffle_xor((short)i, 5) == (i ^ 5));
        CHECK(sub_group_clustered_reduce_add(i, 4) == (i & ~3) * 4 + 6);
        CHECK(intel_sub_group_shuffle_down(lane, lane + WIDTH, 3) == lane + 3);
        CHECK(intel_sub_group_shuffle_up(lane - WIDTH, lane, lane / 2 + 2) == lane - lane / 2 - 2);
        for (int far = get_group_id(1); far < 2 * WIDTH; far += 5) {
            long next =
                intel_sub_group_shuffle_down((long)lane << 32, (long)(lane + WIDTH) << 32, far);
            char earlier = intel_sub_group_shuffle_up((char)(lane - WIDTH), (char)lane, far);
            CHECK(lane + far >= 2 * WIDTH || next == (long)(lane + far) << 32);
            CHECK(lane - far < -WIDTH || earlier == lane - far);
        }
        global uint *block = (global uint *)buffer + 4 * first;
        intel_sub_group_block_write4(block, (uint4)(0, 1, 2, 3) * WIDTH + (uint)lane);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        CHECK(block[3 * lane] == 3 * lane);
        CHECK(intel_sub_group_block_read2(block + 1) == (uint2)(1, 1 + WIDTH) + (uint)lane);
        CHECK(intel_sub_group_block_read_us((global ushort *)block) == (lane % 2 ? 0 : lane / 2));
        CHECK(intel_sub_group_block_read_ul2((global ulong *)block).y >> 32 ==
              2 * (WIDTH + lane) + 1);
    });
}

/* The specification leaves this undefined, but programs written for Intel's runtime rely on it. */
static void shuffles_from_lanes_that_a_branch_turned_off(void **state)
{
    CHECKS(64, *state, {
        int lane = i % WIDTH, first = i - lane;
        int product = i * i;
        short narrow = sub_group_scan_inclusive_add(3);
        long wide = sub_group_scan_inclusive_add(1L << 33);
        if (lane % 2) {
            buffer[i] = 1;
            CHECK(sub_group_shuffle(narrow, 2) == 9);
            CHECK(sub_group_shuffle(narrow, lane - 1) == 3 * lane);
            CHECK(sub_group_shuffle(wide, lane - 1) == (long)lane << 33);
            CHECK(intel_sub_group_shuffle(product, 4) == (first + 4) * (first + 4));
            if (lane < 4)
                CHECK(intel_sub_group_shuffle_down(product, 0, 1) == (i + 1) * (i + 1));
        }
    });
}

#define AT_WIDTH(test, width)                        \
    {                                                \
        #test " " #width, test, NULL, NULL, (char[]) \
        {                                            \
            "-cl-std=CL3.0 -DWIDTH=" #width          \
        }                                            \
    }
#define AT_EVERY_WIDTH(test) AT_WIDTH(test, 8), AT_WIDTH(test, 16), AT_WIDTH(test, 32)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AT_EVERY_WIDTH(work_group_collectives),
        AT_EVERY_WIDTH(sub_group_collectives),
        AT_EVERY_WIDTH(shuffles_and_blocks),
        AT_EVERY_WIDTH(shuffles_from_lanes_that_a_branch_turned_off),
    };
    return RUN_OPENCL_TESTS(tests);
}
