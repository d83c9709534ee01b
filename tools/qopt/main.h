#ifndef QOPT_MAIN_H
#define QOPT_MAIN_H

/* All of qopt. The compiler's plugin exports it. */
__attribute__((visibility("default"))) int qopt_main(int argc, char **argv);

#endif
