/* A job's module: the parts that it calls, its lists, and its one kernel. */
#include "base/error.h"
#include "cuda/engine/ptx/writer.h"

#include <stdlib.h>
#include <string.h>

static void put(qv_ptx_writer *w, qv_ptx_text *text, const char *string) {
  qv_ptx_append(w, text, string, strlen(string));
}

static void write_steps(qv_ptx_writer *w) {
  static const qv_gpu_part parts[] = {[QV_GPU_STEP_MATRIX] = QV_PART_MATRIX,
                                      [QV_GPU_STEP_PREPARE] = QV_PART_PREPARE,
                                      [QV_GPU_STEP_AMPLITUDES] = QV_PART_AMPLITUDES,
                                      [QV_GPU_STEP_MARGINAL] = QV_PART_MARGINAL,
                                      [QV_GPU_STEP_MEANS] = QV_PART_MEANS,
                                      [QV_GPU_STEP_MOMENTS] = QV_PART_MOMENTS,
                                      [QV_GPU_STEP_OBSERVABLES] = QV_PART_OBSERVABLES,
                                      [QV_GPU_STEP_SEED] = QV_PART_SEED,
                                      [QV_GPU_STEP_TAP_MATRIX] = QV_PART_TAP_MATRIX,
                                      [QV_GPU_STEP_EXPORT] = QV_PART_EXPORT};
  for (uint32_t offset = w->job->first_step; offset;) {
    const qv_gpu_step *step = qv_ptx_in_image(w, offset);
    if (step->kind == QV_GPU_STEP_GROUP || step->kind == QV_GPU_STEP_UNDO)
      qv_ptx_write_group(w, step, offset == w->job->first_step && !w->job->binds_in_place);
    else if (!qv_ptx_estimate_step(w->image, step))
      qv_ptx_call(w, parts[step->kind], NUMBER(offset));
    else if (step->kind == QV_GPU_STEP_MEANS)
      qv_ptx_add_means(w, step);
    else if (step->kind == QV_GPU_STEP_SEED)
      qv_ptx_write_seed(w, step);
    else
      qv_ptx_write_observables(w, step);
    offset = step->next;
  }
}

static qv_ptx_text assemble(qv_ptx_writer *w) {
  qv_ptx_text module = {0};
  qv_ptx_copy_parts(w, &module);
  put(w, &module,
      qv_ptx_format(w, "\n.global .align 8 .u16 qv_lists[%zu] = {", w->lists.count + 1));
  for (size_t i = 0; i < w->lists.count; i++)
    put(w, &module, qv_ptx_format(w, "%u,", w->lists.data[i]));
  put(w, &module,
      qv_ptx_format(w,
                    "0};\n.visible .entry " QV_PTX_KERNEL "(.param .align 8 .b8 call_[%zu])\n"
                    ".maxntid %u, %u\n.minnctapersm %u\n{\n",
                    sizeof(qv_gpu_call), w->threads, w->block.joined, w->block.resident));
  static const char *const declarations[] = {".pred %p", ".b32 %r", ".b64 %l", ".b32 %f",
                                             ".b64 %d"};
  for (size_t type = 0; type < QV_PTX_TYPES; type++)
    put(w, &module, qv_ptx_format(w, ".reg %s<%u>;\n", declarations[type], w->registers[type] + 1));
  put(w, &module, w->body.data);
  put(w, &module, "ret;\n");
  if (w->rare.count) put(w, &module, w->rare.data);
  put(w, &module, "}\n");
  return module;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_writing(qv_ptx_writer *w, jmp_buf *out_of_memory,
                                                         char **out_text) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  qv_ptx_find_seat(w);
  if (w->job->binds && w->job->first_step) qv_ptx_fetch_early(w);
  if (w->job->binds) qv_ptx_bind(w);
  write_steps(w);
  *out_text = strdup(assemble(w).data);
  return *out_text ? QV_OK : qv_status_out_of_memory();
}

qv_status qv_ptx_write(qv_gpu_image image, size_t number, char **out_text) {
  *out_text = NULL;
  const qv_gpu_outline *outline = qv_outline_of(image);
  const qv_gpu_job *job = qv_job_of(image, number);
  jmp_buf out_of_memory;
  qv_arena arena = {.out_of_memory = &out_of_memory};
  qv_ptx_writer w = {.arena = &arena,
                     .image = image,
                     .outline = outline,
                     .job = job,
                     .shape = job->shape,
                     .block = qv_ptx_choose_block(image, number),
                     .threads = 1U << (job->shape.row_bits + job->shape.team_bits),
                     .amplitude_bits = outline->is_f32 ? 3 : 4,
                     .real = outline->is_f32 ? QV_PTX_F32 : QV_PTX_F64};
  w.text = &w.body;
  qv_status status = guard_writing(&w, &out_of_memory, out_text);
  qv_arena_release(&arena);
  return status;
}
