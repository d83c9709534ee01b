/* The codec's calls, on views that the package has found dense. */
#include "core.h"

#include "qvmap/codec.h"

static qv_dense_type type_of(const qv_view *view) {
  qv_dense_type type = {.dtype = view->dtype, .rank = view->rank};
  for (size_t axis = 0; axis < view->rank; axis++) type.shape[axis] = view->shape[axis];
  return type;
}

static size_t element_count(const qv_view *view) {
  size_t count = 1;
  for (size_t axis = 0; axis < view->rank; axis++) count *= (size_t)view->shape[axis];
  return count;
}

PyObject *qv_py_compress_capacity(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_view *array;
  if (!PyArg_ParseTuple(arguments, "O!", qv_py_view_type, &array)) return NULL;
  qv_dense_type type = type_of(&array->view);
  return PyLong_FromSize_t(qv_compress_capacity(&type));
}

PyObject *qv_py_compress(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_context *context;
  qv_py_view *array, *out;
  double bound;
  int is_relative;
  if (!PyArg_ParseTuple(arguments, "O!O!dpO!", qv_py_context_type, &context, qv_py_view_type,
                        &array, &bound, &is_relative, qv_py_view_type, &out))
    return NULL;
  if (!qv_py_context_enter(context)) Py_RETURN_NONE;
  qv_dense_type type = type_of(&array->view);
  qv_compress_options options = {.bound = bound,
                                 .bound_kind = is_relative ? QV_BOUND_RELATIVE : QV_BOUND_ABSOLUTE};
  size_t bytes;
  qv_status status = qv_compress(context->context, &type, array->view.data, &options,
                                 out->view.data, element_count(&out->view), &bytes);
  qv_py_context_leave(context);
  return qv_py_check(status) ? PyLong_FromSize_t(bytes) : NULL;
}

PyObject *qv_py_describe_compressed(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_context *context;
  qv_py_view *data;
  if (!PyArg_ParseTuple(arguments, "O!O!", qv_py_context_type, &context, qv_py_view_type, &data))
    return NULL;
  if (!qv_py_context_enter(context)) Py_RETURN_NONE;
  qv_compressed_info info;
  qv_status status = qv_compressed_describe(context->context, data->view.data,
                                            element_count(&data->view), NULL, &info);
  qv_py_context_leave(context);
  if (!qv_py_check(status)) return NULL;
  return Py_BuildValue("NsdI", qv_py_tuple_of(info.type.shape, info.type.rank),
                       qv_dtype_name(info.type.dtype), info.bound, info.format_version);
}

PyObject *qv_py_decompress(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_context *context;
  qv_py_view *data, *out;
  Py_ssize_t first;
  if (!PyArg_ParseTuple(arguments, "O!O!nO!", qv_py_context_type, &context, qv_py_view_type, &data,
                        &first, qv_py_view_type, &out))
    return NULL;
  if (!qv_py_context_enter(context)) Py_RETURN_NONE;
  qv_status status =
      qv_decompress(context->context, data->view.data, element_count(&data->view), out->view.dtype,
                    (size_t)first, element_count(&out->view), out->view.data, NULL);
  qv_py_context_leave(context);
  return qv_py_check(status) ? Py_NewRef(Py_True) : NULL;
}
