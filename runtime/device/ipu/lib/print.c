// Each context has a log of its own, since a tile has no locks. The host formats and empties the logs after
// every launch (emulator/ipu/print_log.cpp). A record holds its cycle, its length, and the format with the
// arguments spliced in: 4 bytes after a `*`, and a string with its terminator or 8 bytes after a conversion's
// letter.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "../arch/gc_tile_defines.h"

#define LOG_BYTES 4096
#define NO_PRECISION UINT32_MAX

typedef struct {
  uint32_t length;
  // How many records did not fit.
  uint32_t lost;
  uint8_t records[LOG_BYTES - 8];
} Log;

Log __print_logs[CTXT_TOTAL];

// The context's number in the low word, and the cycle in the high one.
uint64_t __print_context(void);

// `end` goes on counting past the end of the log.
typedef struct {
  Log* log;
  uint32_t end;
} Record;

static __attribute__((noinline)) void append(Record* record, uint64_t value, int bytes) {
  for (; bytes != 0; --bytes, ++record->end, value >>= 8)
    if (record->end < sizeof record->log->records) record->log->records[record->end] = (uint8_t)value;
}

static void append_string(Record* record, const char* text, uint32_t limit) {
  if (text == NULL) text = "(null)";
  for (; limit != 0 && *text != 0; --limit) append(record, (uint8_t)*text++, 1);
  append(record, 0, 1);
}

// Copies what follows a '%', and returns the rest of the format.
static const char* append_conversion(Record* record, const char* format, va_list* arguments) {
  int longs = 0;
  uint32_t precision = NO_PRECISION;
  for (; *format != 0; ++format) {
    const char letter = *format;
    // To the host an `l` means 64 bits, and here it takes two to say that.
    if (letter != 'l' || longs != 0) append(record, (uint8_t)letter, 1);
    switch (letter) {
      case '0' ... '9':
        if (precision != NO_PRECISION) precision = precision * 10 + (uint32_t)(letter - '0');
        break;
      case '.': precision = 0; break;
      case '*': {
        const uint32_t value = va_arg(*arguments, uint32_t);
        if (precision != NO_PRECISION) precision = value;
        append(record, value, 4);
        break;
      }
      case 'l': ++longs; break;
      case 'j': longs = 2; break;
      case ' ':
      case '#':
      case '+':
      case '-':
      case 'h':
      case 'L':
      case 't':
      case 'z': break;
      case '%': return format + 1;
      case 's': append_string(record, va_arg(*arguments, const char*), precision); return format + 1;
      default: {
        // The conversions a, e, f and g, in either case, take a double. `| 32` makes a letter lower case.
        const bool is_wide =
            longs > 1 || (letter | 32) == 'a' || ((letter | 32) >= 'e' && (letter | 32) <= 'g');
        append(record, is_wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, uint32_t), 8);
        return format + 1;
      }
    }
  }
  return format;
}

int vprintf(const char* format, va_list arguments) {
  const uint64_t context = __print_context();
  Log* log = &__print_logs[(uint32_t)context];
  Record header = {log, log->length};
  Record record = {log, header.end + 8};
  while (*format != 0) {
    append(&record, (uint8_t)*format, 1);
    if (*format++ == '%') format = append_conversion(&record, format, &arguments);
  }
  if (record.end > sizeof log->records) {
    ++log->lost;
    return 0;
  }
  append(&header, context >> 32 | (uint64_t)(record.end - header.end - 8) << 32, 8);
  log->length = record.end;
  return 0;
}

int printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  return 0;
}

int puts(const char* line) { return printf("%s\n", line); }

int putchar(int character) {
  printf("%c", character);
  return (unsigned char)character;
}
