#pragma once

// Under --device-clock the process's timers show the host's own work in real time, and each wait for the
// device as long as the hardware would take. libdpu and libpoplar define clock_gettime and its relatives to
// that end, and they take precedence over the C library's in a program that links either.

namespace tilevm::device_clock {

void enable();
bool is_enabled();

// Seconds since `enable`.
double now();

// The clock stands still while any thread waits for the emulator, then moves on to when the wait would end.
void pause();
void resume_at(double time);

}  // namespace tilevm::device_clock
