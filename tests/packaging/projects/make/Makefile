CCUDA := $(shell pkg-config --variable=ccuda ccuda)
CFLAGS += -O2 -MMD -MP $(shell pkg-config --cflags ccuda)
LDLIBS += $(shell pkg-config --libs ccuda)

main: main.o saxpy.kernel.o

# The header of launchers is written with the object.
main.o: saxpy.kernel.o

%.kernel.o: %.kernel.c
	$(CCUDA) compile -MD -MP $<

-include *.d
