/* SPDX-License-Identifier: GPL-2.0 */
/* UDP port 4791 in one network namespace, shared by the devices there. These sleep. */
#ifndef RXE_ENDPOINT_H
#define RXE_ENDPOINT_H

struct rxe_dev;

/* Opens the port in the namespace of the device's netdev, unless it is open. */
int rxe_endpoint_get(struct rxe_dev *dev);
/* From now on the device gets its packets. */
void rxe_endpoint_listen(struct rxe_dev *dev);
/* No packet is on its way to the device afterwards. */
void rxe_endpoint_put(struct rxe_dev *dev);

#endif
