/* View: where a buffer or a DLPack capsule lies, and whether its rows can be used there. */
#include "core.h"

#include "dlpack.h"

#include <stdlib.h>
#include <string.h>

PyTypeObject *qv_py_view_type;

/* NumPy's letter for the kind of each type. */
static const char kinds[] = "fffcc?iiiiuuuu";
_Static_assert(sizeof kinds == QV_DTYPE_COUNT + 1, "a letter for each type");

/* QV_DTYPE_COUNT stands for all other types, which the package converts or refuses. */
static qv_dtype find_dtype(char kind, size_t size) {
  qv_dtype dtype = QV_DTYPE_FLOAT64;
  while (dtype < QV_DTYPE_COUNT && (kinds[dtype] != kind || qv_dtype_size(dtype) != size)) dtype++;
  return dtype;
}

static char kind_of_format(const char *format) {
  if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) format++;
  if (*format == 'Z') return 'c';
  if (!*format || format[1]) return 0;
  if (strchr("efd", *format)) return 'f';
  if (strchr("bhilq", *format)) return 'i';
  if (strchr("BHILQ", *format)) return 'u';
  return *format == '?' ? '?' : 0;
}

static bool set_rank(qv_view *view, int rank) {
  view->rank = (size_t)rank;
  if (view->rank <= QV_VIEW_MAX_RANK) return true;
  PyErr_Format(PyExc_BufferError, "it has %d axes, and the most is %d", rank, QV_VIEW_MAX_RANK);
  return false;
}

static bool read_buffer(qv_py_view *self, PyObject *source) {
  Py_buffer *buffer = &self->buffer;
  if (PyObject_GetBuffer(source, buffer, PyBUF_RECORDS_RO) < 0) return false;
  qv_view *view = &self->view;
  if (!set_rank(view, buffer->ndim)) return false;
  view->data = buffer->buf;
  view->dtype =
      find_dtype(kind_of_format(buffer->format ? buffer->format : "B"), (size_t)buffer->itemsize);
  Py_ssize_t size = buffer->itemsize ? buffer->itemsize : 1;
  for (size_t i = 0; i < view->rank; i++) {
    view->shape[i] = buffer->shape[i];
    view->strides[i] = buffer->strides[i] / size;
    if (buffer->strides[i] % size && view->shape[i] > 1) self->is_aligned = false;
  }
  self->is_read_only = buffer->readonly;
  return true;
}

static const qv_dlpack_tensor *find_tensor(qv_py_view *self, PyObject *capsule) {
  if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
    return PyCapsule_GetPointer(capsule, "dltensor");
  const qv_dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
  if (managed->major != 1) {
    PyErr_Format(PyExc_BufferError, "it is of DLPack %u, and not 1", managed->major);
    return NULL;
  }
  /* What is written to a copy would be lost. */
  self->is_read_only = managed->flags & (QV_DLPACK_READ_ONLY | QV_DLPACK_IS_COPIED);
  return &managed->tensor;
}

/* The capsule is held and not consumed, so its own destructor gives the array back. */
static bool read_capsule(qv_py_view *self, PyObject *capsule) {
  static const char kinds_by_code[] = {[0] = 'i', [1] = 'u', [2] = 'f', [5] = 'c', [6] = '?'};
  const qv_dlpack_tensor *tensor = find_tensor(self, capsule);
  qv_view *view = &self->view;
  if (!tensor || !set_rank(view, tensor->rank)) return false;
  if (tensor->device_type == QV_DLPACK_CUDA || tensor->device_type == QV_DLPACK_MANAGED) {
    self->gpu = tensor->device_number;
  } else if (tensor->device_type != QV_DLPACK_CPU && tensor->device_type != QV_DLPACK_PINNED) {
    PyErr_SetString(PyExc_BufferError, "it is neither in the host's memory nor on a CUDA device");
    return false;
  }
  self->capsule = Py_NewRef(capsule);
  view->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
  view->dtype = tensor->type_code < sizeof kinds_by_code && tensor->type_lanes == 1
                    ? find_dtype(kinds_by_code[tensor->type_code], tensor->type_bits / 8U)
                    : QV_DTYPE_COUNT;
  uint64_t dense = 1;
  for (size_t i = view->rank; i-- > 0; dense *= (uint64_t)view->shape[i]) {
    view->shape[i] = tensor->shape[i];
    view->strides[i] = tensor->strides ? tensor->strides[i] : (int64_t)dense;
  }
  return true;
}

static size_t reals_per_element(const qv_view *view) { return kinds[view->dtype] == 'c' ? 2 : 1; }

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  (void)keywords;
  PyObject *source;
  if (!PyArg_UnpackTuple(arguments, "View", 1, 1, &source)) return NULL;
  qv_py_view *self = (qv_py_view *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  self->gpu = -1;
  self->is_aligned = true;
  if (!(PyCapsule_CheckExact(source) ? read_capsule : read_buffer)(self, source)) {
    Py_DECREF(self);
    return NULL;
  }
  self->real_size = qv_dtype_size(self->view.dtype) / reals_per_element(&self->view);
  if (!self->real_size || (uintptr_t)self->view.data % self->real_size) self->is_aligned = false;
  return (PyObject *)self;
}

static void destroy(PyObject *object) {
  qv_py_view *self = (qv_py_view *)object;
  PyBuffer_Release(&self->buffer);
  Py_XDECREF(self->capsule);
  qv_py_free_object(object);
}

/* Whether one stride leads through all axes from `first` on. */
static bool find_columns(qv_py_view *self, size_t first) {
  const qv_view *view = &self->view;
  int64_t reals = (int64_t)reals_per_element(view);
  bool is_even = true;
  self->columns = (size_t)reals;
  self->column_stride = 1;
  for (size_t i = view->rank; i-- > first; self->columns *= (size_t)view->shape[i]) {
    if (self->columns == 1)
      self->column_stride = view->shape[i] > 1 ? view->strides[i] : 1;
    else if (view->shape[i] > 1)
      is_even &= view->strides[i] * reals == (int64_t)self->columns * self->column_stride;
  }
  self->rows = first ? (size_t)view->shape[0] : 1;
  self->row_stride = self->rows > 1 ? view->strides[0] * reals : 0;
  return is_even;
}

static PyObject *flatten(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
  qv_py_view *self = (qv_py_view *)object;
  if (count != 2) return PyErr_Format(PyExc_TypeError, "flatten takes 2 arguments");
  bool has_rows = arguments[0] == Py_True && self->view.rank > 0;
  bool is_result = arguments[1] == Py_True;
  bool is_even = find_columns(self, has_rows) && self->is_aligned;
  if (is_result)
    is_even &= self->column_stride == 1 &&
               (self->rows <= 1 || (size_t)llabs(self->row_stride) >= self->columns);
  self->is_flat = is_even || self->rows == 0 || self->columns == 0;
  return PyBool_FromLong(self->is_flat);
}

PyObject *qv_py_tuple_of(const int64_t *numbers, size_t count) {
  PyObject *tuple = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0; tuple && i < count; i++) {
    PyObject *number = PyLong_FromLongLong(numbers[i]);
    if (!number || PyTuple_SetItem(tuple, (Py_ssize_t)i, number) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

typedef enum field { SHAPE, STRIDES, DTYPE, ADDRESS, GPU, READ_ONLY, ROWS, COLUMNS } field;

static PyObject *get(PyObject *object, void *closure) {
  const qv_py_view *self = (qv_py_view *)object;
  const qv_view *view = &self->view;
  switch (*(field *)closure) {
  case SHAPE:
    return qv_py_tuple_of(view->shape, view->rank);
  case STRIDES:
    return qv_py_tuple_of(view->strides, view->rank);
  case DTYPE:
    return Py_BuildValue("z", qv_dtype_name(view->dtype));
  case ADDRESS:
    return PyLong_FromVoidPtr(view->data);
  case GPU:
    return PyLong_FromLong(self->gpu);
  case READ_ONLY:
    return PyBool_FromLong(self->is_read_only);
  case ROWS:
    return PyLong_FromSize_t(self->rows);
  default:
    return PyLong_FromSize_t(self->columns);
  }
}

static PyGetSetDef fields[] = {
    {"shape", get, .closure = &(field){SHAPE}},
    {"strides", get, .closure = &(field){STRIDES}},
    {"dtype", get, .closure = &(field){DTYPE}},
    {"address", get, .closure = &(field){ADDRESS}},
    {"gpu", get, .closure = &(field){GPU}},
    {"read_only", get, .closure = &(field){READ_ONLY}},
    {"rows", get, .closure = &(field){ROWS}},
    {"columns", get, .closure = &(field){COLUMNS}},
    {0},
};

static PyMethodDef methods[] = {
    {"flatten", (PyCFunction)(void (*)(void))flatten, METH_FASTCALL, NULL},
    {0},
};

PyType_Spec qv_py_view_spec = {
    .name = "qvmap._core.View",
    .basicsize = sizeof(qv_py_view),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, (void *)create},
                             {Py_tp_dealloc, (void *)destroy},
                             {Py_tp_getset, fields},
                             {Py_tp_methods, methods},
                             {0}},
};
