/* The two steps before the first row, which all ranks take together. Each returns the same on all.
 */
#ifndef QV_QRUN_RANKS_TOGETHER_H
#define QV_QRUN_RANKS_TOGETHER_H

#include "ranks/ledger.h"
#include "ranks/orders.h"
#include "run/device.h"

/* Plans on every rank, for one kind of device. The ranks share each row if there are too few to
 * deal out, or if one rank cannot hold a row. `so_far` is taken. */
QV_MUST_USE qv_status qv_team_plan(const qv_team *team, const qv_plan_order *order,
                                   const qv_program *program, const qv_request *request,
                                   qv_status so_far, qv_run_device *device,
                                   qv_executable **out_executable);

/* Limits each rank's memory, and fills in a hand for every rank unless `out_hands` is NULL. */
QV_MUST_USE qv_status qv_team_prepare(const qv_team *team, const qv_prepare_order *order,
                                      qv_status so_far, qv_executable *executable,
                                      qv_hand *out_hands);

/* The same for the leader, who first gives the order. Its own states may have less room than the
 * workers', for the sake of the window. */
QV_MUST_USE qv_status qv_team_order_plan(const qv_team *team, const qv_program *program,
                                         const qv_request *request, uint64_t rows,
                                         qv_run_device *device, qv_executable **out_executable);
QV_MUST_USE qv_status qv_team_order_prepare(const qv_team *team, qv_prepare_order order,
                                            uint64_t own_workspace_bytes, qv_executable *executable,
                                            qv_hand *out_hands);

#endif
