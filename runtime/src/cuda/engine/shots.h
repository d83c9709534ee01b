/* A sampling on a GPU: an engine for each of its plans, and the launches of its steps between them.
 * Each function is that of engine.h, which calls it for a plan with shots. */
#ifndef QV_CUDA_ENGINE_SHOTS_H
#define QV_CUDA_ENGINE_SHOTS_H

#include "cuda/engine/engine.h"

typedef struct qv_shot_engine qv_shot_engine;

qv_status qv_shot_engine_create(const qv_plan *plan, const qv_card *card, qv_engine **out_engine);
void qv_shot_engine_destroy(qv_shot_engine *engine);
qv_engine_info qv_shot_engine_describe(const qv_shot_engine *engine);
uint64_t qv_shot_engine_workspace_bytes(const qv_shot_engine *engine, size_t rows);
qv_status qv_shot_engine_enqueue(const qv_shot_engine *engine, const qv_chunk *chunk,
                                 const qv_launcher *launcher);
qv_status qv_shot_engine_blame(const qv_shot_engine *engine, uint64_t fault);

#endif
