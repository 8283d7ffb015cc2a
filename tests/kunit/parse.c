// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "rxe_caps/parse.c"

const struct rxe_cap_info rxe_cap_table[RXE_NUM_CAPS] = { RXE_CAP_TABLE(RXE_CAP_INFO) };

struct state {
	struct rxe_settings settings;
	struct rxe_why why;
	bool force;
};

static int parse(struct kunit *test, const char *list)
{
	struct state *state = test->priv;
	char text[128];

	strscpy(text, list);
	return rxe_parse_list(&state->settings, text, &state->force, &state->why);
}

static void every_profile_parses_and_can_be_committed(struct kunit *test)
{
	struct state *state = test->priv;
	char name[32];

	for (const struct rxe_profile *profile = rxe_profiles; profile->name; profile++) {
		strscpy(name, profile->name);
		KUNIT_EXPECT_EQ_MSG(test, rxe_parse_profile(&state->settings, name, &state->why) ?:
				    rxe_caps_check(&state->settings.caps, &state->why), 0,
				    "%s: %s", profile->name, state->why.text);
	}
}

static void a_list_reads_the_same_however_it_is_typed(struct kunit *test)
{
	static const char *const lists[] = {
		"profile=mlx5 max_cqe=4095 uc=off force",
		"force,max_cqe=0xFFF,uc=0,profile=mlx5,",
		BOM " PROFILE = MLX5\r\n\r\nMax_CQE =\t04095\r\nuc=No\r\nFORCE\r\n",
		"max_cqe=1 max_cqe=+4095 uc=false profile=rxe profile=mlx5 force\n",
	};
	struct state *state = test->priv;

	for (int i = 0; i < ARRAY_SIZE(lists); i++) {
		*state = (struct state){};
		KUNIT_ASSERT_EQ_MSG(test, parse(test, lists[i]), 0, "%s", state->why.text);
		KUNIT_EXPECT_STREQ(test, state->settings.profile->name, "mlx5");
		KUNIT_EXPECT_EQ(test, state->settings.caps.max_sgl_rd, 3);
		KUNIT_EXPECT_EQ(test, state->settings.caps.max_cqe, 4095);
		KUNIT_EXPECT_EQ(test, state->settings.caps.uc, 0);
		KUNIT_EXPECT_TRUE(test, state->force);
	}
}

static void a_bad_list_names_its_fault_and_changes_nothing(struct kunit *test)
{
	static const struct {
		const char *list;
		int err;
		const char *named;
	} bad[] = {
		{ "max_cqe=5 max_sge_rd=0", -ERANGE, "max_sge_rd" },
		{ "max_cqe=4294967296", -ERANGE, "4294967296" },
		{ "max_mr_size=18446744073709551616", -ERANGE, "max_mr_size" },
		{ "max_cqe=-1", -EINVAL, "-1" },
		{ "max_cqe=3x", -EINVAL, "3x" },
		{ "max_cqe=", -EINVAL, "max_cqe" },
		{ "max_cqe", -EINVAL, "no value" },
		{ "max_cqe=auto", -EINVAL, "auto" },
		{ "=3", -EINVAL, "no cap" },
		{ "max_mtu=1500", -EINVAL, "power of two" },
		{ "enforce=strictly", -EINVAL, "strict warn" },
		{ "enforce=", -EINVAL, "strict warn" },
		{ "profile=mlx5 max_cqes=1", -EINVAL, "max_cqes" },
		{ "profile=mlx9", -EINVAL, "mlx9" },
		{ "max_cqe=\e[2J", -EINVAL, "\\x1b[2J" },
	};
	struct state *state = test->priv;
	struct rxe_settings before = state->settings;

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_EQ_MSG(test, parse(test, bad[i].list), bad[i].err, "%s", bad[i].list);
		KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(state->why.text, bad[i].named), "%s",
					  state->why.text);
		KUNIT_EXPECT_MEMEQ(test, &state->settings, &before, sizeof(before));
	}
}

static void what_is_shown_can_be_written_back(struct kunit *test)
{
	struct state *state = test->priv;
	struct rxe_caps *caps = &state->settings.caps;
	char text[32];

	for (int cap = 0; cap < RXE_NUM_CAPS; cap++) {
		caps->value[cap] = rxe_cap_table[cap].max;
		rxe_cap_format(caps, cap, text, sizeof(text));
		caps->value[cap] = 0;
		KUNIT_EXPECT_EQ(test, rxe_parse_cap(caps, cap, text, &state->why), 0);
		KUNIT_EXPECT_EQ(test, caps->value[cap], rxe_cap_table[cap].max);
	}
}

static void the_read_budget_follows_its_factors_until_set(struct kunit *test)
{
	struct rxe_caps *caps = &((struct state *)test->priv)->settings.caps;

	KUNIT_ASSERT_EQ(test, parse(test, "max_qp=10 max_qp_rd_atom=4"), 0);
	KUNIT_EXPECT_EQ(test, rxe_cap_resolve(caps, RXE_CAP_max_res_rd_atom), 40);
	KUNIT_ASSERT_EQ(test, parse(test, "max_res_rd_atom=7 max_qp=16000000"), 0);
	KUNIT_EXPECT_EQ(test, rxe_cap_resolve(caps, RXE_CAP_max_res_rd_atom), 7);
	KUNIT_ASSERT_EQ(test, parse(test, "max_res_rd_atom=auto max_qp_rd_atom=1000"), 0);
	KUNIT_EXPECT_EQ(test, rxe_cap_resolve(caps, RXE_CAP_max_res_rd_atom), INT_MAX);
}

static void registering_needs_a_page_list(struct kunit *test)
{
	struct state *state = test->priv;

	KUNIT_ASSERT_EQ(test, parse(test, "max_fast_reg_page_list_len=0"), 0);
	KUNIT_EXPECT_EQ(test, rxe_caps_check(&state->settings.caps, &state->why), 0);
	KUNIT_ASSERT_EQ(test, parse(test, "max_sgl_rd=3"), 0);
	KUNIT_EXPECT_EQ(test, rxe_caps_check(&state->settings.caps, &state->why), -EINVAL);
}

static int start(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct state), GFP_KERNEL);
	return test->priv ? parse(test, "profile=rxe") : -ENOMEM;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_profile_parses_and_can_be_committed),
	KUNIT_CASE(a_list_reads_the_same_however_it_is_typed),
	KUNIT_CASE(a_bad_list_names_its_fault_and_changes_nothing),
	KUNIT_CASE(what_is_shown_can_be_written_back),
	KUNIT_CASE(the_read_budget_follows_its_factors_until_set),
	KUNIT_CASE(registering_needs_a_page_list),
	{}
};

static struct kunit_suite parse_suite = { .name = "rxe_parse", .init = start, .test_cases = cases };
kunit_test_suite(parse_suite);
