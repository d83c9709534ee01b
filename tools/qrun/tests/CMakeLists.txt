qv_add_test(qrun_test
  SOURCES binding_test.c budget_test.c csv_test.c dealing_test.c flags_test.c journal_test.c
          main.c npy_test.c number_test.c output_test.c support.c
  LINK qv_qrun_io)
