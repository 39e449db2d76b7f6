// Python with a sanitizer's runtime inside, which libraries that were built with the sanitizer need.

// Declared here, so that this file can be linted where Python.h is not installed.
extern "C" int Py_BytesMain(int count, char** arguments);

// Python never frees much of what it allocates.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return 1; }

int main(int count, char** arguments) { return Py_BytesMain(count, arguments); }
