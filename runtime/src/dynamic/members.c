/* A team's walkers, and their part of the memory. */
#include "base/error.h"
#include "dynamic/team.h"

#include <stdlib.h>

enum {
  /* The threads do as well by sharing the passes over a wider state, and take far less memory. */
  MAX_WIDTH = 20,
  /* With less than this many times its least memory, a member would keep replaying branches. */
  ELBOW_ROOM = 4,
};

struct qv_member {
  qv_tree tree; /* borrows all but its executables from the lead's */
  qv_walker walker;
};

static void destroy_member(qv_member *member) {
  if (!member) return;
  qv_walker_destroy(&member->walker);
  for (size_t i = 0; i < member->tree.executables.count; i++)
    qv_executable_destroy(member->tree.executables.data[i]);
  free(member->tree.executables.data);
  qv_context_destroy(member->walker.context);
  free(member);
}

static qv_status start_member(const qv_team *team, qv_member *member) {
  const qv_walker *lead = team->lead;
  *member = (qv_member){.tree = *lead->tree,
                        .walker = {.tree = &member->tree,
                                   .shots = lead->shots,
                                   .precision = lead->precision,
                                   .tuning = lead->tuning}};
  size_t count = lead->tree->executables.count;
  member->tree.executables.count = 0;
  member->tree.executables.data = calloc(count, sizeof(qv_executable *));
  if (!member->tree.executables.data) return qv_status_out_of_memory();
  member->tree.executables.count = count;
  qv_context_options options = {.device = QV_DEVICE_CPU,
                                .threads = 1,
                                .memory_limit = team->member_bytes,
                                .instruction_set = lead->context->options.instruction_set,
                                .host_buffers_only = true};
  QV_TRY(qv_context_create(&options, &member->walker.context));
  for (size_t i = 0; i < count; i++)
    QV_TRY(qv_executable_create_twin(member->walker.context, lead->tree->executables.data[i],
                                     &member->tree.executables.data[i]));
  return qv_walker_start(&member->walker, team->member_bytes);
}

qv_status qv_team_walker(qv_team *team, size_t number, qv_walker **out_walker) {
  if (!team->members[number]) {
    qv_member *member = malloc(sizeof *member);
    if (!member) return qv_status_out_of_memory();
    qv_status status = start_member(team, member);
    if (status) {
      destroy_member(member);
      return status;
    }
    team->members[number] = member;
  }
  *out_walker = &team->members[number]->walker;
  return QV_OK;
}

void qv_team_collect(qv_team *team) {
  qv_walk_counts *all = &team->lead->counts;
  for (size_t i = 0; i < team->size; i++) {
    if (!team->members[i]) continue;
    qv_walk_counts *own = &team->members[i]->walker.counts;
    all->runs += own->runs;
    all->branches += own->branches;
    all->leaves += own->leaves;
    all->replays += own->replays;
    all->most_forks = QV_MAX(all->most_forks, own->most_forks);
    *own = (qv_walk_counts){0};
  }
}

static void dismiss(qv_team *team) {
  for (size_t i = 0; i < team->size; i++) {
    destroy_member(team->members[i]);
    team->members[i] = NULL;
  }
  team->size = 0;
}

/* The members take half of what the lead can spare. */
static qv_status divide_memory(qv_team *team, uint64_t bytes) {
  qv_walker *lead = team->lead;
  size_t threads = lead->context->options.threads;
  team->member_bytes = (bytes - lead->budget.least) / 2 / threads;
  if (!team->members || team->member_bytes / ELBOW_ROOM < lead->budget.least) return QV_OK;
  team->size = threads;
  return qv_walker_limit_memory(lead, bytes - threads * team->member_bytes);
}

qv_status qv_team_limit_memory(qv_team *team, uint64_t bytes) {
  QV_TRY(qv_walker_limit_memory(team->lead, bytes));
  dismiss(team);
  return divide_memory(team, bytes);
}

qv_status qv_team_start(qv_team *team, qv_walker *lead, uint64_t memory_limit) {
  const qv_tree *tree = lead->tree;
  const qv_context *context = lead->context;
  *team = (qv_team){.lead = lead};
  for (size_t i = 0; i < tree->segments.count; i++)
    team->width = QV_MAX(team->width, tree->segments.data[i].width);
  if (context->options.threads == 1 || team->width > MAX_WIDTH) return QV_OK;
  for (size_t i = 0; i < tree->executables.count; i++)
    if (!qv_executable_plan_for_cpu(tree->executables.data[i])) return QV_OK;
  team->row_cost = qv_branching_cost(tree, context, lead->shots).worst;
  team->members = calloc(context->options.threads, sizeof(qv_member *));
  return team->members ? divide_memory(team, memory_limit) : qv_status_out_of_memory();
}

/* A member's batches are no larger than the lead's. */
void qv_team_describe(const qv_team *team, qv_executable_info *info) {
  qv_walker_describe(team->lead, info);
  info->workspace_bytes += team->size * QV_MIN(team->member_bytes, info->workspace_bytes);
  info->row_multiple = QV_MAX(info->row_multiple, team->size);
}

void qv_team_destroy(qv_team *team) {
  dismiss(team);
  free(team->members);
}
