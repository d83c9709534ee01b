/* Finds the ground state of an Ising chain in a transverse field, whose energy is -4.7588. Several
 * random starts descend together, each as a row of one batch. */
#include "ansatz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STARTS = 16, STEPS = 1000 };

static const char hamiltonian[] = "- Z0 Z1 - Z1 Z2 - Z2 Z3 - X0 - X1 - X2 - X3";
static const double step_size = 0.1, momentum = 0.9;

static void require(qv_status status) {
  if (status == QV_OK) return;
  fprintf(stderr, "error: %s\n", qv_status_message(status));
  exit(1);
}

/* Its results are a row's energy and that energy's gradient. */
static qv_executable *plan_energy(qv_context *context) {
  qv_program *program;
  qv_pauli_sum *sum;
  qv_request *request;
  qv_executable *executable;
  require(ansatz_program(&program));
  require(qv_pauli_sum_parse(hamiltonian, strlen(hamiltonian), "H", ANSATZ_QUBITS, NULL, &sum));
  require(qv_request_create(&request));
  require(qv_request_add_expval(request, qv_pauli_sum_observable(sum)));
  require(qv_request_add_jacobian(request, NULL, 0));
  require(qv_executable_create(context, program, request, &executable));
  qv_request_destroy(request);
  qv_pauli_sum_destroy(sum);
  qv_program_destroy(program);
  return executable;
}

static void descend(qv_executable *executable, double angles[STARTS][ANSATZ_INPUTS],
                    double out_energies[STARTS]) {
  double slopes[STARTS][ANSATZ_INPUTS], speeds[STARTS][ANSATZ_INPUTS] = {{0}};
  const qv_table table = {angles[0], STARTS, ANSATZ_INPUTS, ANSATZ_INPUTS, 1};
  const qv_slice results[] = {{out_energies, STARTS, 1, 1},
                              {slopes, STARTS, ANSATZ_INPUTS, ANSATZ_INPUTS}};
  require(qv_executable_run(executable, &table, 1, results, 2));
  for (int step = 0; step < STEPS; step++) {
    for (int row = 0; row < STARTS; row++)
      for (int i = 0; i < ANSATZ_INPUTS; i++) {
        speeds[row][i] = momentum * speeds[row][i] - step_size * slopes[row][i];
        angles[row][i] += speeds[row][i];
      }
    require(qv_executable_run(executable, &table, 1, results, 2));
  }
}

int main(void) {
  double angles[STARTS][ANSATZ_INPUTS], energies[STARTS];
  for (int row = 0; row < STARTS; row++)
    for (int i = 0; i < ANSATZ_INPUTS; i++) angles[row][i] = 6.28 * rand() / RAND_MAX;

  qv_context *context;
  require(qv_context_create(NULL, &context));
  qv_executable *executable = plan_energy(context);
  descend(executable, angles, energies);
  qv_executable_destroy(executable);
  qv_context_destroy(context);

  int best = 0;
  for (int row = 1; row < STARTS; row++)
    if (energies[row] < energies[best]) best = row;
  for (int i = 0; i < ANSATZ_INPUTS; i++)
    printf("%-9s = %7.4f\n", ansatz_input_names[i], angles[best][i]);

  double probs[ANSATZ_OUTPUTS];
  require(ansatz(1, angles[best], probs));
  printf("energy %.4f, all spins aligned with probability %.3f\n", energies[best],
         probs[0] + probs[ANSATZ_OUTPUTS - 1]);
  return 0;
}
