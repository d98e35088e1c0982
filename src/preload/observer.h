// The parts of the library that bridle preloads into stages. It records what a stage reads, looks for in
// vain and writes, and can park the stage as a snapshot. It runs inside compilers, so it never allocates.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "next_function.h"
#include "protocol.h"

// record.c

/// As getenv, without an event.
char* find_variable(const char* name);
/// Empty where it is not set.
const char* variable(const char* name);
/// `rest` gets what follows the number and a blank.
unsigned long number_at(const char* text, const char** rest);
int stat_at(int folder, const char* path, struct stat* status, int flags);
int open_quietly(const char* path, int flags, mode_t mode);
/// Reads the variables again, in a process that has been given another environment.
void restart_record(void);
int record_descriptor(void);
/// The folder of the record, with its last slash.
const char* record_folder(void);

/// These keep errno. `path` starts at the descriptor `folder`, as for openat.
void note(enum RecordEvent event, const char* first, const char* second);
void note_path(enum RecordEvent event, int folder, const char* path, const char* second);
void note_test(int folder, const char* path);
void note_open(int folder, const char* path, int flags, int descriptor);
void note_libraries(void);
void note_new_folder(void);

/// The path to use for `path`: a draft, a file of a snapshot, or itself. It waits for a late input.
const char* path_to_use(int folder, const char* path, bool writes);
/// Before a program starts, with null, and before a file is opened.
void end_if_told_to_stop(const char* path);

// write_calls.c

/// A stream that has been opened for writing is checked when it is closed, or when the program ends.
void watch_stream(FILE* stream);

// park.c

bool is_parking(void);
bool parks_as_terminal(void);
bool ends_name_of_early_file(const char* text);
/// Null for a path that has nothing to do with a snapshot.
const char* snapshot_path(const char* path, bool writes);
void note_snapshot_open(const char* path, int descriptor, mode_t mode);
/// The input as a stream or a mapping that parks the process at the end of the shared text; else null.
FILE* parking_stream(const char* path);
void* parking_mapping(int descriptor, size_t size);

// placeholders.c

/// Finds each placeholder in memory, and each pointer and length that replacing it would change; also each
/// pointer to `old_end`. The stack counts from `stack_start` up. False where they are too many.
bool find_placeholders(const void* stack_start, const char* old_end);
void replace_placeholders(const char* const* values, const char* new_end);
