// A tile has no files. What it prints, the host shows when the launch has ended.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define EOF (-1)

#ifdef __cplusplus
extern "C" {
#endif

int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
int vprintf(const char* format, va_list arguments);
int puts(const char* line);
int putchar(int character);

// For libc++, whose std::remove shares this name.
int remove(const char* path) __attribute__((unavailable("a tile has no files")));

#ifdef __cplusplus
}
#endif
