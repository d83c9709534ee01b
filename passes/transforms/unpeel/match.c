#include "transforms/unpeel/match.h"

#include "transforms/scatter/evaluate.h"

void qv_matcher_add_carried(qv_matcher *self, MlirValue value) {
  qv_map_set(&self->carried_index, qv_key_pointer(value.ptr), (uint32_t)self->carried.count);
  QV_PUSH(self->carried, value);
  QV_PUSH(self->initial, (MlirValue){0});
}

void qv_matcher_destroy(qv_matcher *self) {
  free(self->carried.items);
  free(self->initial.items);
  free(self->pairs.items);
  free(self->progressions.items);
  free((void *)self->partners.items);
  qv_map_clear(&self->partner_index);
  qv_map_clear(&self->carried_index);
}

qv_op_list qv_list_effects(qv_callees *callees, MlirBlock block) {
  qv_op_list effects = {0};
  QV_EACH_OP(op, block) {
    if (qv_has_effect(callees, op)) QV_PUSH(effects, op);
  }
  return effects;
}

/* A later op or block argument has at most one partner, which keeps the proof linear. */
static const void *partner_of(const qv_matcher *self, const void *later) {
  uint32_t index = qv_map_get(&self->partner_index, qv_key_pointer(later));
  return index == QV_NONE ? NULL : self->partners.items[index];
}

static bool pair_up(qv_matcher *self, const void *later, const void *earlier) {
  if (partner_of(self, later)) return partner_of(self, later) == earlier;
  qv_map_set(&self->partner_index, qv_key_pointer(later), (uint32_t)self->partners.count);
  QV_PUSH(self->partners, earlier);
  return true;
}

bool qv_match_ops(qv_matcher *self, MlirOperation later, MlirOperation earlier) {
  if (!partner_of(self, later.ptr)) QV_PUSH(self->pairs, (qv_op_pair){later, earlier});
  return pair_up(self, later.ptr, earlier.ptr);
}

typedef QV_ARRAY(char) text;

static void append_text(MlirStringRef piece, void *user) {
  for (size_t i = 0; i < piece.length; i++) QV_PUSH(*(text *)user, piece.data[i]);
}

/* The C API cannot list an unregistered op's properties, but it prints them after its operands. */
static const char *print_details(MlirOperation op, text *out_text) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintGenericOpForm(flags);
  mlirOpPrintingFlagsUseLocalScope(flags);
  mlirOpPrintingFlagsSkipRegions(flags);
  MlirAsmState state = mlirAsmStateCreateForOperation(op, flags);
  mlirOperationPrintWithState(op, state, append_text, out_text);
  mlirAsmStateDestroy(state);
  mlirOpPrintingFlagsDestroy(flags);
  QV_PUSH(*out_text, '\0');
  const char *details = strchr(out_text->items, ')');
  return details ? details : out_text->items;
}

static bool have_equal_attributes(MlirOperation a, MlirOperation b) {
  if (!mlirOperationGetTypeID(a).ptr) {
    text texts[2] = {0};
    bool equal = strcmp(print_details(a, &texts[0]), print_details(b, &texts[1])) == 0;
    free(texts[0].items);
    free(texts[1].items);
    return equal;
  }
  bool equal = mlirOperationGetNumAttributes(a) == mlirOperationGetNumAttributes(b);
  for (intptr_t i = 0; equal && i < mlirOperationGetNumAttributes(a); i++) {
    MlirNamedAttribute mine = mlirOperationGetAttribute(a, i),
                       its = mlirOperationGetAttribute(b, i);
    equal = mlirIdentifierEqual(mine.name, its.name) &&
            mlirAttributeEqual(mine.attribute, its.attribute);
  }
  return equal;
}

static bool have_one_kind(MlirOperation a, MlirOperation b) {
  bool same = mlirIdentifierEqual(mlirOperationGetName(a), mlirOperationGetName(b)) &&
              qv_count_results(a) == qv_count_results(b) &&
              mlirOperationGetNumRegions(a) == mlirOperationGetNumRegions(b) &&
              !mlirOperationGetNumSuccessors(a);
  for (size_t r = 0; same && r < qv_count_results(a); r++)
    same =
        mlirTypeEqual(mlirValueGetType(qv_nth_result(a, r)), mlirValueGetType(qv_nth_result(b, r)));
  return same;
}

/* The elements of a few integers that are constants; 0 for any other value. */
static int64_t fold(MlirValue value, int64_t *out_numbers) {
  int64_t rank = qv_rank(value), count = 1;
  MlirType element = qv_element_type(value);
  if (rank > QV_MAX_FOLDED || (!mlirTypeIsAInteger(element) && !mlirTypeIsAIndex(element)))
    return 0;
  for (int64_t axis = 0; axis < rank; axis++) {
    if (qv_extent(value, axis) <= 0 || qv_extent(value, axis) > QV_MAX_FOLDED / count) return 0;
    count *= qv_extent(value, axis);
  }
  for (int64_t i = 0; i < count; i++) {
    qv_affine at[QV_MAX_FOLDED];
    for (int64_t axis = rank, rest = i; axis-- > 0; rest /= qv_extent(value, axis))
      at[axis] = qv_affine_constant(rest % qv_extent(value, axis));
    qv_affine number = qv_evaluate((MlirOperation){0}, &(qv_grid){0}, value, (qv_place){rank, at});
    if (!qv_affine_is_constant(&number)) return 0;
    out_numbers[i] = number.low;
  }
  return count;
}

static bool is_leaf(MlirOperation op) {
  return op.ptr && !qv_operand_count(op) && !mlirOperationGetNumRegions(op);
}

static bool bind(qv_matcher *self, uint32_t carried, MlirValue earlier) {
  MlirValue *initial = &self->initial.items[carried];
  if (!initial->ptr && qv_ancestor_in(qv_block_of(earlier), self->end).ptr) *initial = earlier;
  return qv_same(*initial, earlier);
}

static bool match_definitions(qv_matcher *self, MlirOperation later, MlirOperation earlier) {
  if (partner_of(self, later.ptr)) return partner_of(self, later.ptr) == earlier.ptr;
  MlirBlock block = mlirOperationGetBlock(self->end);
  if (qv_has_effect(self->callees, later)) {
    if (!self->allows_progress || !mlirBlockEqual(mlirOperationGetBlock(later), block))
      return false;
  } else if (is_leaf(later)) {
    return is_leaf(earlier) && have_one_kind(later, earlier) &&
           have_equal_attributes(later, earlier);
  }
  return qv_match_ops(self, later, earlier);
}

/* `use` says where `later` is used, unless its user is null. */
static bool match_use(qv_matcher *self, MlirValue later, MlirValue earlier, qv_progression use) {
  if (!mlirTypeEqual(mlirValueGetType(later), mlirValueGetType(earlier))) return false;
  uint32_t carried = qv_map_get(&self->carried_index, qv_key_pointer(later.ptr));
  if (carried != QV_NONE) return bind(self, carried, earlier);
  MlirOperation op = qv_definition(later), other = qv_definition(earlier);
  /* With progress, an op cannot both change from step to step and be the same in both. */
  if (qv_same(later, earlier))
    return !self->allows_progress || !op.ptr || is_leaf(op) || pair_up(self, op.ptr, op.ptr);

  use.count = fold(later, use.later);
  if (use.count && fold(earlier, use.earlier)) {
    bool equal = memcmp(use.later, use.earlier, (size_t)use.count * sizeof *use.later) == 0;
    if (!self->allows_progress || (equal && is_leaf(op))) return equal;
    QV_PUSH(self->progressions, use);
    MlirType element = qv_element_type(later);
    return use.user.ptr && (mlirTypeIsAIndex(element) || mlirIntegerTypeIsSignless(element));
  }
  if (!op.ptr) return partner_of(self, later.ptr) == earlier.ptr;
  return other.ptr && mlirOpResultGetResultNumber(later) == mlirOpResultGetResultNumber(earlier) &&
         match_definitions(self, op, other);
}

bool qv_match_values(qv_matcher *self, MlirValue later, MlirValue earlier) {
  return match_use(self, later, earlier, (qv_progression){0});
}

static bool match_operands(qv_matcher *self, qv_op_pair pair, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!match_use(self, qv_operand(pair.later, i), qv_operand(pair.earlier, i),
                   (qv_progression){.user = pair.later, .place = i}))
      return false;
  return true;
}

bool qv_fold_index(qv_index index, int64_t *out_number) {
  *out_number = index.constant;
  return !index.value.ptr || fold(index.value, out_number);
}

/* One of a slice's numbers may be an attribute where its partner is an operand. */
static bool match_index(qv_matcher *self, qv_index later, qv_index earlier, qv_progression use) {
  if (!qv_fold_index(later, use.later) || !qv_fold_index(earlier, use.earlier))
    return later.value.ptr && earlier.value.ptr &&
           qv_match_values(self, later.value, earlier.value);
  bool equal = use.later[0] == use.earlier[0];
  if (!self->allows_progress || (equal && !later.value.ptr)) return equal;
  QV_PUSH(self->progressions, use);
  return use.is_offset;
}

static bool match_slices(qv_matcher *self, qv_op_pair pair) {
  int64_t rank = qv_rank(qv_window_tensor(pair.later));
  bool inserts = qv_op_is(pair.later, "tensor.insert_slice");
  MlirType slice = mlirValueGetType(inserts ? qv_operand(pair.later, 0) : qv_result(pair.later));
  /* With progress, the slice is built anew, and its type must not change. */
  bool same = rank <= QV_MAX_RANK &&
              (!self->allows_progress || mlirShapedTypeHasStaticShape(slice)) &&
              match_operands(self, pair, inserts ? 2 : 1);
  for (int64_t axis = 0; same && axis < rank; axis++) {
    qv_window_axis a = qv_window_axis_of(pair.later, axis),
                   b = qv_window_axis_of(pair.earlier, axis);
    qv_progression offset = {
        .user = pair.later, .is_offset = true, .place = (size_t)axis, .count = 1};
    same = match_index(self, a.offset, b.offset, offset) &&
           match_index(self, a.size, b.size, (qv_progression){0}) &&
           match_index(self, a.stride, b.stride, (qv_progression){0});
  }
  return same;
}

static bool match_blocks(qv_matcher *self, MlirBlock later, MlirBlock earlier) {
  if (!later.ptr || !earlier.ptr) return !later.ptr && !earlier.ptr;
  MlirOperation exit = qv_last_op(later), other_exit = qv_last_op(earlier);
  bool same = !mlirBlockGetNextInRegion(later).ptr && !mlirBlockGetNextInRegion(earlier).ptr &&
              mlirBlockGetNumArguments(later) == mlirBlockGetNumArguments(earlier) && exit.ptr &&
              other_exit.ptr && qv_match_ops(self, exit, other_exit);
  for (intptr_t i = 0; same && i < mlirBlockGetNumArguments(later); i++)
    same = pair_up(self, mlirBlockGetArgument(later, i).ptr, mlirBlockGetArgument(earlier, i).ptr);
  qv_op_list mine = qv_list_effects(self->callees, later),
             its = qv_list_effects(self->callees, earlier);
  same = same && mine.count == its.count;
  for (size_t i = 0; same && i < mine.count; i++)
    same = qv_match_ops(self, mine.items[i], its.items[i]);
  free(mine.items);
  free(its.items);
  return same;
}

static bool check_pair(qv_matcher *self, qv_op_pair pair) {
  if (!have_one_kind(pair.later, pair.earlier)) return false;
  if (qv_op_is(pair.later, "tensor.extract_slice") || qv_op_is(pair.later, "tensor.insert_slice"))
    return match_slices(self, pair);
  bool same = qv_operand_count(pair.later) == qv_operand_count(pair.earlier) &&
              have_equal_attributes(pair.later, pair.earlier) &&
              match_operands(self, pair, qv_operand_count(pair.later));
  for (intptr_t r = 0; same && r < mlirOperationGetNumRegions(pair.later); r++)
    same = match_blocks(self, mlirRegionGetFirstBlock(mlirOperationGetRegion(pair.later, r)),
                        mlirRegionGetFirstBlock(mlirOperationGetRegion(pair.earlier, r)));
  return same;
}

bool qv_match_finish(qv_matcher *self) {
  for (; self->checked < self->pairs.count; self->checked++)
    if (!check_pair(self, self->pairs.items[self->checked])) return false;
  for (size_t k = 0; k < self->initial.count; k++)
    if (!self->initial.items[k].ptr) return false;
  return true;
}
