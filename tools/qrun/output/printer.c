#include "output/printer.h"

#include <sys/mman.h>
#include <unistd.h>

void qv_printer_open(qv_printer *printer, const qv_result_shape *shape, qv_format format,
                     uint32_t threads) {
  *printer = (qv_printer){0};
  int fd = memfd_create("rows", MFD_CLOEXEC);
  if (fd < 0) return;
  printer->format = qv_result_format_for(shape, format);
  printer->writer = (qv_result_writer){.shape = shape, .fd = fd, .threads = threads};
  if (!printer->format->begin(&printer->writer)) qv_printer_close(printer);
}

static void drop_view(qv_printer *printer) {
  if (printer->view) munmap(printer->view, printer->view_bytes);
  printer->view = NULL;
  printer->view_bytes = 0;
}

size_t qv_printer_print(qv_printer *printer, const qv_result_chunk *chunk) {
  int fd = printer->writer.fd;
  if (!printer->format || lseek(fd, 0, SEEK_SET) != 0 ||
      !printer->format->write(&printer->writer, chunk))
    return 0;
  off_t end = lseek(fd, 0, SEEK_CUR);
  if (end <= 0) return 0;
  size_t bytes = (size_t)end;
  if (bytes <= printer->view_bytes) return bytes;
  drop_view(printer);
  /* The file may grow into the second half. */
  void *view = mmap(NULL, 2 * bytes, PROT_READ, MAP_SHARED, fd, 0);
  if (view == MAP_FAILED) return 0;
  printer->view = view;
  printer->view_bytes = 2 * bytes;
  return bytes;
}

void qv_printer_close(qv_printer *printer) {
  if (!printer->format) return;
  drop_view(printer);
  printer->format->destroy(printer->writer.state);
  close(printer->writer.fd);
  *printer = (qv_printer){0};
}
