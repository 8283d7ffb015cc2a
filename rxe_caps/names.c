// SPDX-License-Identifier: GPL-2.0
#include "names.h"
#include "sysfs.h"

#define BACK_LINK	"rxe_caps"

bool rxe_names_taken(const char *name)
{
	struct kernfs_node *node = sysfs_get_dirent(rxe_links_dir->sd, name);

	sysfs_put(node);
	return node && net_eq(current->nsproxy->net_ns, &init_net);
}

void rxe_names_unlist(struct rxe_link *link)
{
	lockdep_assert_held(&link->config.lock);
	if (link->listed)
		sysfs_remove_link(rxe_links_dir, link->name);
	link->listed = false;
}

static void names_follow(struct ib_device *ibdev, void *data)
{
	bool visible = net_eq(read_pnet(&ibdev->coredev.rdma_net), &init_net);
	struct rxe_link *link = data;

	guard(mutex)(&link->config.lock);
	if (link->listed && visible && !strcmp(link->name, ibdev->name))
		return;

	rxe_names_unlist(link);
	strscpy(link->name, ibdev->name);
	link->listed = visible &&
		       !sysfs_create_link_nowarn(rxe_links_dir, &link->config.kobj, link->name);
}

static struct ib_client names_client;

/* The core removes and adds its clients when a device changes namespace, too. */
static int names_add(struct ib_device *ibdev)
{
	struct rxe_link *link;
	int err;

	if (ibdev->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;

	link = to_rxe_dev(ibdev)->owner;
	err = sysfs_create_link(&ibdev->dev.kobj, &link->config.kobj, BACK_LINK);
	if (err)
		return err;

	ib_set_client_data(ibdev, &names_client, link);
	names_follow(ibdev, link);
	return 0;
}

static void names_remove(struct ib_device *ibdev, void *data)
{
	sysfs_remove_link(&ibdev->dev.kobj, BACK_LINK);
}

/* Being a client is the only way to hear of a rename. */
static struct ib_client names_client = {
	.name = "rxe_caps",
	.add = names_add,
	.remove = names_remove,
	.rename = names_follow,
};

int rxe_names_init(void)
{
	return ib_register_client(&names_client);
}

void rxe_names_exit(void)
{
	ib_unregister_client(&names_client);
}
