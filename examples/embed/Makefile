# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make && ./optimise
QOPT := $(shell pkg-config --variable=qopt qvmap)
CFLAGS += $(shell pkg-config --cflags qvmap)
LDLIBS += $(shell pkg-config --libs qvmap) -lm -Wl,-rpath,$(shell pkg-config --variable=libdir qvmap)

optimise: optimise.o ansatz.o
optimise.o: ansatz.h

%.o: %.qasm
	$(QOPT) $< --emit=object -o $@

%.h: %.qasm
	$(QOPT) $< --emit=header -o $@
