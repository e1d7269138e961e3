BUILD ?= build
CFLAGS ?= -O2 -g
SOURCES := $(wildcard src/*.c src/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
$(BUILD)/kprof-tui: $(OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ -lsqlite3 -lncursesw -ltinfo -lyaml -lz -lstdc++ -lm -pthread
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -Iinclude -I$(BUILD) -Wall -Wextra -Wpedantic -Wshadow -Wconversion $(CFLAGS) -MMD -MP -c $< -o $@
-include $(OBJECTS:.o=.d)
