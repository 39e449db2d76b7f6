// Each context has a log of its own, since a tile has no locks. The host formats and empties the logs after
// every launch (emulator/ipu/print_log.cpp). A record holds its cycle, its length, and the format with the
// arguments spliced in: 4 bytes after a `*`, and a string with its terminator or 8 bytes after a conversion's
// letter.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "../arch/gc_tile_defines.h"
#include "print_length.h"

#define LOG_BYTES 4096
// The host limits a number's width and precision to this.
#define WIDEST_FIELD 4096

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
  // The length of the text that the host will make of it.
  int characters;
} Record;

static __attribute__((noinline)) void append(Record* record, uint64_t value, int bytes) {
  for (; bytes != 0; --bytes, ++record->end, value >>= 8)
    if (record->end < sizeof record->log->records) record->log->records[record->end] = (uint8_t)value;
}

// Returns the string's length, which a precision limits.
static int append_string(Record* record, const char* text, int precision) {
  if (text == NULL) text = "(null)";
  int length = 0;
  for (; length != precision && text[length] != 0; ++length) append(record, (uint8_t)text[length], 1);
  append(record, 0, 1);
  return length;
}

// Copies a conversion's argument, and returns the length of its text before padding.
static int append_argument(Record* record, const Conversion* conversion, va_list* arguments) {
  const char letter = conversion->letter;
  if (letter == 's') return append_string(record, va_arg(*arguments, const char*), conversion->precision);
  // The conversions a, e, f and g, in either case, take a double. `| 32` makes a letter lower case.
  const bool is_float = (letter | 32) == 'a' || ((letter | 32) >= 'e' && (letter | 32) <= 'g');
  const uint64_t value =
      is_float || conversion->bits == 64 ? va_arg(*arguments, uint64_t) : va_arg(*arguments, uint32_t);
  append(record, value, 8);
  if (letter == 'c') return 1;
  return is_float ? float_length(conversion, value) : integer_length(conversion, value);
}

static int limited(int field) { return field > WIDEST_FIELD ? WIDEST_FIELD : larger(field, -WIDEST_FIELD); }

// Copies what follows a '%', and returns the rest of the format.
static const char* append_conversion(Record* record, const char* format, va_list* arguments) {
  Conversion conversion = {.precision = -1, .bits = 32};
  int* field = &conversion.width;
  int longs = 0;
  for (; *format != 0; ++format) {
    const char letter = *format;
    // To the host an `l` means 64 bits, and here it takes two to say that.
    if (letter != 'l' || longs != 0) append(record, (uint8_t)letter, 1);
    switch (letter) {
      case '0' ... '9': *field = limited(*field * 10 + (letter - '0')); break;
      case '.':
        field = &conversion.precision;
        *field = 0;
        break;
      case '*':
        *field = limited(va_arg(*arguments, int));
        append(record, (uint32_t)*field, 4);
        break;
      case 'l': conversion.bits = ++longs > 1 ? 64 : 32; break;
      case 'j': conversion.bits = 64; break;
      case 'h': conversion.bits = conversion.bits == 16 ? 8 : 16; break;
      case ' ':
      case '+': conversion.has_sign = true; break;
      case '#': conversion.is_alternative = true; break;
      case '-':
      case 'L':
      case 't':
      case 'z': break;
      case '%': ++record->characters; return format + 1;
      default:
        conversion.letter = letter;
        record->characters += larger(append_argument(record, &conversion, arguments),
                                     larger(conversion.width, -conversion.width));
        return format + 1;
    }
  }
  return format;
}

int vprintf(const char* format, va_list arguments) {
  const uint64_t context = __print_context();
  Log* log = &__print_logs[(uint32_t)context];
  Record header = {log, log->length, 0};
  Record record = {log, header.end + 8, 0};
  while (*format != 0) {
    append(&record, (uint8_t)*format, 1);
    if (*format++ == '%')
      format = append_conversion(&record, format, &arguments);
    else
      ++record.characters;
  }
  if (record.end > sizeof log->records) {
    ++log->lost;
    return record.characters;
  }
  append(&header, context >> 32 | (uint64_t)(record.end - header.end - 8) << 32, 8);
  log->length = record.end;
  return record.characters;
}

int printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int characters = vprintf(format, arguments);
  va_end(arguments);
  return characters;
}

int puts(const char* line) { return printf("%s\n", line); }

int putchar(int character) {
  printf("%c", character);
  return (unsigned char)character;
}
