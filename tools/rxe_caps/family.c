// SPDX-License-Identifier: GPL-2.0
#include "family.h"

#define ANY_PART	0, 0xffffffff

#define MELLANOX_OUI	0x02c9
#define MELLANOX	0x15b3
#define INTEL		0x8086
#define QLOGIC		0x1077

static const struct {
	__u32 vendor;
	__u32 first_part;
	__u32 last_part;
	const char *profile;
} families[] = {
	{ MELLANOX, 0x1002, 0x1010, "mlx4" },	/* ConnectX-3 */
	{ MELLANOX, 0x6340, 0x676e, "mlx4" },	/* ConnectX and ConnectX-2 */
	{ MELLANOX, 0x1011, 0x21ff, "mlx5" },	/* Connect-IB, and ConnectX-4 on */
	{ MELLANOX, 0xa2d2, 0xa2ff, "mlx5" },	/* BlueField */
	{ 0x1425, ANY_PART, "cxgb4" },
	{ INTEL, 0x37cc, 0x37d9, "x722" },
	{ INTEL, 0x0dda, 0x0dda, "x722" },
	{ INTEL, 0x1591, 0x159b, "e810" },
	{ INTEL, 0x124c, 0x124f, "e810" },	/* E823-L */
	{ INTEL, 0x151d, 0x151d, "e810" },
	{ INTEL, 0x1888, 0x189a, "e810" },	/* E822 and E823-C */
	{ QLOGIC, 0x1634, 0x1666, "qedr" },
	{ QLOGIC, 0x8070, 0x8090, "qedr" },
	{ 0x14e4, ANY_PART, "bnxt_re" },
	{ 0x1ded, ANY_PART, "erdma" },
	{ 0x626d74, ANY_PART, "siw" },
	{ 0xffffff, ANY_PART, "rxe" },
	{ 0, 0, 0, "rxe" },			/* before it had a vendor id */
};

const struct rxe_profile *family_of(__u64 vendor, __u64 part)
{
	if (vendor == MELLANOX_OUI)
		vendor = MELLANOX;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (vendor == families[i].vendor && part >= families[i].first_part &&
		    part <= families[i].last_part)
			return builtin_named(families[i].profile);
	return NULL;
}
